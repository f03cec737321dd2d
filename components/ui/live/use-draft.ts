import { useSyncExternalStore } from 'react';

// Keeps unsent text in the tab's session storage, so that it survives navigation, reloads and signing in
// again.
const listeners = new Set<() => void>();
/** Holds drafts in memory when the browser blocks session storage. These drafts are lost on reload. */
const unsaved = new Map<string, string>();

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** The key includes the user's name, so that the next person to sign in on this tab does not see the drafts. */
function storageKey(key: string): string {
  return JSON.stringify(['tagtrail', document.documentElement.dataset.user, key]);
}

export function readDraft(key: string): string {
  try {
    return unsaved.get(key) ?? sessionStorage.getItem(storageKey(key)) ?? '';
  } catch {
    return '';
  }
}

export function writeDraft(key: string, text: string): void {
  try {
    sessionStorage.setItem(storageKey(key), text);
    unsaved.delete(key);
  } catch {
    unsaved.set(key, text);
  }
  for (const listener of listeners) listener();
}

export function useDraft(key: string): [string, (text: string) => void] {
  return [
    useSyncExternalStore(
      subscribe,
      () => readDraft(key),
      () => '',
    ),
    (text) => writeDraft(key, text),
  ];
}
