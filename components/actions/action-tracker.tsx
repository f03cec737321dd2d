'use client';

import dynamic from 'next/dynamic';
import { createContext, useCallback, useContext, useRef, useState, type ReactNode } from 'react';
import { reconcileAction, rescanAction, resumeAction, suspendAction } from '@/app/actions';
import { DialogNotLoaded } from '@/components/ui/not-loaded';
import type { ActionResult } from '@/lib/actions/perform';
import { capitalise } from '@/lib/text/words';
import type { Controls } from '@/lib/views/controls';
import { ProgressCard, type Started } from './progress-card';

const ConfirmDialog = dynamic(
  () =>
    import('./confirm-dialog').then(
      (module) => module.ConfirmDialog,
      () => DialogNotLoaded,
    ),
  { ssr: false },
);

const ACTIONS = {
  reconcile: reconcileAction,
  rescan: rescanAction,
  suspend: suspendAction,
  resume: resumeAction,
};
const CARDS_SHOWN = 3;

export type Verb = keyof typeof ACTIONS;
type Act = (verb: Verb, controls: Controls) => void;

const ActContext = createContext<Act>(() => undefined);

/** Starts an action, asking first where the user has something to decide. */
export function useAct(): Act {
  return useContext(ActContext);
}

export function ActionTracker({ children }: { children: ReactNode }): ReactNode {
  const [started, setStarted] = useState<Started[]>([]);
  const [asking, setAsking] = useState<{ verb: 'suspend' | 'resume'; controls: Controls } | null>(
    null,
  );
  const nextKey = useRef(0);

  const run = useCallback(
    async (verb: Verb, controls: Controls, reason?: string): Promise<void> => {
      const { namespace, name } = controls.target;
      const title = `${verb === 'rescan' ? 'Rescan the images of' : capitalise(verb)} ${namespace}/${name}`;
      const card: Started = { key: (nextKey.current += 1), title, verb, controls, result: null };
      // One card for each object: the last thing done to it is what matters.
      const isOther = (other: Started): boolean =>
        JSON.stringify(other.controls.target) !== JSON.stringify(controls.target);
      setStarted((cards) => [...cards.filter(isOther), card].slice(-CARDS_SHOWN));
      const result = await ACTIONS[verb](controls.target, reason).catch((): ActionResult => ({
        ids: [],
        error: 'Tagtrail did not answer. The audit log shows whether it went through.',
      }));
      setStarted((cards) =>
        cards.map((each) => (each.key === card.key ? { ...each, result } : each)),
      );
    },
    [],
  );

  const act = useCallback<Act>(
    (verb, controls) => {
      if (verb === 'suspend' || (verb === 'resume' && controls.undoWarning))
        setAsking({ verb, controls });
      else void run(verb, controls);
    },
    [run],
  );
  const dismiss = useCallback(
    (key: number) => setStarted((cards) => cards.filter((card) => card.key !== key)),
    [],
  );

  return (
    <ActContext value={act}>
      {children}
      <section
        aria-label="Your actions"
        aria-live="polite"
        className="fixed right-4 bottom-4 z-30 w-[min(24rem,100vw-2rem)] space-y-2"
      >
        {started.map((card) => (
          <ProgressCard
            key={card.key}
            started={card}
            onDismiss={dismiss}
            onRescan={() => act('rescan', card.controls)}
          />
        ))}
      </section>
      {asking && (
        <ConfirmDialog
          {...asking}
          onClose={() => setAsking(null)}
          onConfirm={(reason) => {
            setAsking(null);
            void run(asking.verb, asking.controls, reason);
          }}
        />
      )}
    </ActContext>
  );
}
