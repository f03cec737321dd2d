import { rejectedResult, type ActionResult } from '@/lib/auth/scope/audited';
import { write } from '@/lib/features/operation';
import { repositoriesOf } from '@/lib/model/links';
import { isPaused } from '@/lib/model/status';
import { findTargetObject, targetInput, targetOf } from './perform';
import { requestReconcile } from './reconcile';

const BATCH_SIZE = 8;

const NO_AUTOMATION = 'There is no such automation.';

/** Reconciles the ImageRepositories that an automation depends on, so that Flux scans for new tags now. */
export const rescan = write({
  name: 'rescan',
  input: targetInput,
  complaints: { target: NO_AUTOMATION },
  async run(viewer, { target }): Promise<ActionResult> {
    const { cluster, object } = findTargetObject(viewer, target) ?? {};
    if (!cluster || object?.kind !== 'ImageUpdateAutomation') return rejectedResult(NO_AUTOMATION);
    const targets = repositoriesOf(cluster.snapshot, object)
      .filter((repository) => !isPaused(repository))
      .map((repository) => targetOf({ cluster, object: repository }));
    if (targets.length === 0)
      return rejectedResult('This automation has no image repository that can be scanned.');

    const results: ActionResult[] = [];
    for (let index = 0; index < targets.length; index += BATCH_SIZE) {
      const batch = targets.slice(index, index + BATCH_SIZE);
      results.push(...(await Promise.all(batch.map((each) => requestReconcile(viewer, each)))));
    }
    return {
      ids: results.flatMap(({ ids }) => ids),
      error: results.find(({ error }) => error)?.error ?? null,
    };
  },
});
