import { ViewError } from '@/lib/auth/scope/view-error';
import { noInput, read } from '@/lib/features/operation';

/**
 * The readiness probe. An unreachable cluster does not fail it, because the dashboard must stay available to
 * report the outage.
 */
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
