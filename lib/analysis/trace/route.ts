// Traces a tag through one automation, from its commit to the pods.
import { findSourcesOnBranch } from '@/lib/model/delivery';
import { branchesOf, gitSourceOf } from '@/lib/model/links';
import type { Automation } from '@/lib/model/objects';
import { NO_SOURCE_CHAIN } from '@/lib/model/source-chain';
import { say } from '@/lib/text/spans';
import { buildAppliedStep, confirmedAppliedStep } from './applied';
import { outdatedWorkloadStep } from './behind';
import { buildCommittedStep, noAutomationStep } from './committed';
import type { Consumer, Delivery } from './consumer';
import { findDeliveryPaths } from './deliveries';
import { buildFetchedStep } from './fetched';
import { followIntermediateSources } from './relayed';
import { running, noWorkloadStep } from './running';
import { isMissing, slowestOf, step, type Step } from './stage';
import { specHasImage, tagIn, type TraceInput } from './trace-input';

export type Route = {
  automation: Automation | null;
  steps: [committed: Step, fetched: Step, applied: Step, running: Step];
};

function sourceFor(
  { context: { snapshot } }: TraceInput,
  automation: Automation,
): Delivery['source'] {
  const own = gitSourceOf(snapshot, automation);
  const { push } = branchesOf(snapshot, automation);
  if (!own || (own.pin === null && own.branch === push)) return own;
  return findSourcesOnBranch(snapshot, own.location, push)[0] ?? own;
}

function traceDelivery(
  input: TraceInput,
  automation: Automation | null,
  commit: Step,
  delivery: Delivery | Consumer,
): [Step, Step, Step | null] {
  const source =
    delivery.source ??
    (automation && !delivery.kustomization ? sourceFor(input, automation) : null);
  const fromGit = automation && source && buildFetchedStep(input, automation, source, commit);
  const fetch =
    (automation && followIntermediateSources(input, automation, delivery, commit, fromGit)) ??
    step('unknown', null, say`No source that Tagtrail can follow delivers it.`);
  const consumer = 'workload' in delivery ? delivery : null;
  const since = (fetch.state === 'done' ? fetch.at : null) ?? commit.at ?? input.selectedAt;
  if (consumer && specHasImage(consumer, input.wanted)) {
    const isLate = isMissing(fetch) && commit.state === 'done';
    const proven = isLate
      ? step('done', null, say`It has been applied, so it was fetched.`, {
          objects: fetch.objects,
          tag: input.wanted.tag,
        })
      : fetch;
    return [proven, confirmedAppliedStep(input, consumer), running(input, consumer, since)];
  }
  const apply = buildAppliedStep(input, { ...delivery, source }, fetch, since, commit.pushed);
  const present =
    consumer && apply.state !== 'done'
      ? { tag: tagIn(consumer, input.wanted), tagFrom: consumer.workload }
      : {};
  const arrival = { automation, since, isApplied: apply.state === 'done' };
  const run =
    consumer &&
    (specHasImage(consumer, input.wanted) === null
      ? running(input, consumer, since)
      : outdatedWorkloadStep(input, consumer, arrival));
  // If the apply state is unknown, the Kustomization or HelmRelease may be suspended or failing without
  // Tagtrail seeing it. So do not report a fault on the workload.
  const isUnexplained =
    apply.state === 'unknown' && (consumer?.workload.owner ?? consumer?.workload.release);
  return [
    fetch,
    { ...apply, ...present },
    run && isUnexplained ? { ...run, cause: undefined } : run,
  ];
}

const NO_DELIVERY: Delivery = { ...NO_SOURCE_CHAIN, kustomization: null, release: null };

export function traceThroughAutomation(input: TraceInput, automation: Automation | null): Route {
  const commit = automation ? buildCommittedStep(input, automation) : noAutomationStep(input);
  const { deliveries, isGuess } = findDeliveryPaths(input, automation);
  const allPaths = (deliveries.length > 0 ? deliveries : [NO_DELIVERY]).map((delivery) =>
    traceDelivery(input, automation, commit, delivery),
  );
  // Prefer paths that are blocked. Otherwise an environment that is waiting for a merge would hide a fault at
  // a later stage in another environment.
  const stopOf = (path: (Step | null)[]): Step | null | undefined =>
    path.find((each) => each && isMissing(each));
  const blocked = allPaths.filter((path) => stopOf(path)?.state === 'blocked');
  const faulty = blocked.filter((path) => stopOf(path)?.cause && !stopOf(path)?.isMinor);
  const paths = (!isGuess && [faulty, blocked].find(({ length }) => length > 0)) || allPaths;
  const stage = (index: 0 | 1 | 2): Step | null => {
    const steps = paths.flatMap((path) => path[index] ?? []);
    const isSplit = new Set(steps.map(({ state }) => state)).size > 1;
    return isGuess && isSplit
      ? step(
          'unknown',
          null,
          say`Several Kustomizations could apply it, and only some are up to date.`,
        )
      : slowestOf(steps);
  };
  const noWorkload = noWorkloadStep(input.context.snapshot, deliveries);
  return {
    automation,
    steps: [commit, stage(0) ?? noWorkload, stage(1) ?? noWorkload, stage(2) ?? noWorkload],
  };
}
