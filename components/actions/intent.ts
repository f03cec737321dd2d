import { createContext, useContext } from 'react';
import type { Controls } from '@/lib/features/actions/controls';
import type { ControllerControls } from '@/lib/features/controllers/controller-controls';

export type ActionRequest =
  | { verb: 'reconcile' | 'rescan' | 'reconcileChain' | 'suspend' | 'resume'; controls: Controls }
  | { verb: 'restart' | 'capture'; controls: ControllerControls };

/** What a person enters or agrees to in the confirmation dialog. */
export type ConfirmationAnswers = { reason: string; until: string | null; isException: boolean };

export type Verb = ActionRequest['verb'];

/** An object that only a freeze holds has both actions: an exception, and a suspension that can outlast the freeze. */
export function listHoldActions({
  suspended,
  hasOwnSuspension,
}: Controls): ('suspend' | 'resume')[] {
  if (!suspended) return ['suspend'];
  return hasOwnSuspension ? ['resume'] : ['resume', 'suspend'];
}

export const StartActionContext = createContext<(intent: ActionRequest) => void>(() => undefined);

/** Starts an action, asking first where the user has something to decide. */
export function useStartAction(): (intent: ActionRequest) => void {
  return useContext(StartActionContext);
}
