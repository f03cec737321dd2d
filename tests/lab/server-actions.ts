// Calls the built server actions as a browser does.
import { readFileSync } from 'node:fs';
import type { ShareResult } from '@/lib/features/share/share';

/** Returns the id of every server action in the build, keyed by its exported name. */
export function actionIds() {
  const manifest = JSON.parse(readFileSync('.next/server/server-reference-manifest.json', 'utf8'));
  const entries = Object.entries<{ exportedName: string }>(manifest.node);
  return new Map(entries.map(([id, { exportedName }]) => [exportedName, id]));
}

export async function callAction(
  url: string,
  name: string,
  args: unknown[],
  headers: Record<string, string> = {},
) {
  const response = await fetch(url, {
    method: 'POST',
    redirect: 'manual',
    headers: { 'next-action': actionIds().get(name)!, accept: 'text/x-component', ...headers },
    body: JSON.stringify(args),
  });
  const result = /^\w+:(\{"ids".*)$/m.exec(await response.text())?.[1];
  return { status: response.status, ...(result && (JSON.parse(result) as ShareResult)) };
}
