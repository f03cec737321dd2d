import { createContext, useContext } from 'react';
import type { Controls } from '@/lib/features/actions/controls';
import type { ControllerControls } from '@/lib/features/controllers/controller-controls';

export type Intent =
  | { verb: 'reconcile' | 'rescan' | 'reconcileChain' | 'suspend' | 'resume'; controls: Controls }
  | { verb: 'restart' | 'capture'; controls: ControllerControls };

/** What a person enters or agrees to in the confirmation dialog. */
export type Answers = { reason: string; until: string | null; isException: boolean };

export type Verb = Intent['verb'];

/** An object that only a freeze holds has both actions: an exception, and a suspension that can outlast the freeze. */
export function holdActionsOf({ suspended, hasOwnSuspension }: Controls): ('suspend' | 'resume')[] {
  if (!suspended) return ['suspend'];
  return hasOwnSuspension ? ['resume'] : ['resume', 'suspend'];
}

export const ActContext = createContext<(intent: Intent) => void>(() => undefined);

/** Starts an action, asking first where the user has something to decide. */
export function useAct(): (intent: Intent) => void {
  return useContext(ActContext);
}
