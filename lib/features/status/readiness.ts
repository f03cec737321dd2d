import { ViewError } from '@/lib/auth/scope/view-error';
import { noInput, read } from '@/lib/features/operation';

/** An unreachable cluster does not fail readiness, since the dashboard has to be up to report it. */
export const readiness = read({
  name: 'readiness',
  path: '/readyz',
  input: noInput,
  run({ server }): { status: 'ok' } {
    if (server.isReady) return { status: 'ok' };
    throw new ViewError(
      503,
      'not-ready',
      'Tagtrail is still reading at least one cluster for the first time.',
    );
  },
});
