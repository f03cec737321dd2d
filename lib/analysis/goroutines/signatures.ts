export type Signature = 'ssh-connection' | 'git-clone-blocked' | 'manager-shutdown';

export const SIGNATURES: Record<Signature, { title: string; phrase: string; explanation: string }> =
  {
    'git-clone-blocked': {
      title: 'Blocked Git operation',
      phrase: 'a blocked Git operation',
      explanation:
        'A worker is waiting for the Git host during a clone, fetch or push. If it has waited longer than the Git timeout, the worker is hung. The timeout does not apply to an SSH handshake, so restart the controller to free the worker.',
    },
    'ssh-connection': {
      title: 'Open SSH connections',
      phrase: 'SSH connections',
      explanation:
        'Each open SSH connection uses several goroutines, so a few are normal during a clone. If one group has more goroutines than the controller has workers, the controller is not closing its connections. The Git server will eventually refuse new connections.',
    },
    'manager-shutdown': {
      title: 'Left over at shutdown',
      phrase: 'an unfinished shutdown',
      explanation:
        'Before version 0.22 (Flux 2.7), the controller-runtime library leaves these goroutines behind when a controller shuts down. They appear only at shutdown, so they cannot explain a leak in a running controller.',
    },
  };

/** The state given to goroutines from a debug=1 dump, which does not include states. */
export const UNKNOWN_STATE = 'unknown';

const GIT_OPERATION =
  /(?:go-git|git2go|fluxcd\/(?:pkg\/git|source-controller\/pkg\/git))\S*\.(?:(?:Plain)?[cC]lone|[fF]etch|Push|List|getRemoteHEAD|new(?:Upload|Send)PackSession|New(?:Upload|Receive)PackSession)/;
const SSH = /golang\.org\/x\/crypto\/ssh\.|\(\*sshSmartSubtransport/;

type Stack = {
  state: string;
  waitMinutes: number | null;
  /** The function names on the stack, innermost first. */
  functions: string[];
  top: string;
};

function isLeftAtShutdown({ state, functions, top }: Stack): boolean {
  const has = (name: string): boolean => functions.some((each) => each.includes(name));
  if (has('StopAndWait') && has('sync.(*WaitGroup).Wait')) return true;
  // A healthy controller also has goroutines in `reconcile`. Only leaked ones are blocked on a channel send.
  if (state === UNKNOWN_STATE) return top.includes('(*runnableGroup).reconcile.func');
  return state.startsWith('chan send') && top.includes('(*runnableGroup).reconcile');
}

export function matchSignature(stack: Stack): Signature | null {
  const { state, waitMinutes, functions } = stack;
  if (isLeftAtShutdown(stack)) return 'manager-shutdown';
  if (functions.some((name) => GIT_OPERATION.test(name))) {
    // Go prints a wait time only after one minute. If there is none, the Git operation is not yet considered
    // blocked.
    return state === UNKNOWN_STATE || waitMinutes !== null ? 'git-clone-blocked' : null;
  }
  return functions.some((name) => SSH.test(name)) ? 'ssh-connection' : null;
}
