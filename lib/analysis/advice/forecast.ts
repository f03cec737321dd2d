// The load and the delays of a whole cluster, at its present intervals or at others.
import type { Context } from '@/lib/analysis/context';
import { findWebhookCoverage } from '@/lib/analysis/receivers/inspect';
import type { WebhookTarget } from '@/lib/analysis/receivers/senders';
import { queuesOf } from '@/lib/analysis/stalls/queues';
import { findRelatedAutomations, findUpstreamAutomations } from '@/lib/model/chain';
import { groupBy } from '@/lib/model/group-by';
import { canonicalGitUrl, gitHostOf, registryOf } from '@/lib/model/hosts';
import { branchesOf, gitSourceOf, repositoryOf } from '@/lib/model/links';
import type { Automation, FluxObject, GitRepository, ImagePolicy } from '@/lib/model/objects';
import { all } from '@/lib/model/snapshot';
import { estimateGitCost, runsPerDay } from './git-cost';
import { estimateOccupancy } from './occupancy';
import { findDeployedGitSources } from './sources';
import {
  dailyCommitsTo,
  isRunning,
  medianRunTime,
  estimateActivity,
  type WithInterval,
} from './workloads';

/** An interval for every object of a kind. A kind that is left out keeps its own. */
export type Scenario = Partial<
  Record<'ImageUpdateAutomation' | 'ImageRepository' | 'GitRepository', number>
>;

export type Forecast = {
  git: { host: string; clones: number; listings: number; pushes: number }[];
  scans: { host: string; scans: number }[];
  occupancies: { controller: string; namespace: string; share: number | null }[];
  /** For each app, from a push to the registry until its commit is fetched and applying begins. */
  delays: { expected: number; worst: number }[];
};

type Delay = Forecast['delays'][number];

class LoadModel {
  private readonly sources: Map<Automation, { source: WithInterval<GitRepository> }[]>;

  constructor(
    private readonly context: Context,
    private readonly scenario: Scenario,
    private readonly sees: (object: FluxObject) => boolean,
  ) {
    const { snapshot } = context;
    const pairs = findDeployedGitSources(snapshot)
      .filter(isRunning)
      .flatMap((source) =>
        findUpstreamAutomations(snapshot, source).map((writer) => ({ writer, source })),
      );
    this.sources = groupBy(pairs, ({ writer }) => writer);
  }

  intervalOf = (object: WithInterval<WebhookTarget | Automation>): number =>
    this.scenario[object.kind] ?? object.interval;

  estimateGitLoad(object: WithInterval<Automation | GitRepository>): Forecast['git'][number] {
    const { context } = this;
    if (object.kind === 'ImageUpdateAutomation') {
      const source = gitSourceOf(context.snapshot, object);
      return {
        ...estimateGitCost(estimateActivity(context, object), this.intervalOf(object)),
        host: source && this.sees(source) ? gitHostOf(source.url) : 'an unknown host',
      };
    }
    const commits = dailyCommitsTo(context, `${canonicalGitUrl(object.url)} ${object.branch}`);
    const listings =
      runsPerDay(this.intervalOf(object), 0) +
      (findWebhookCoverage(context, object).state === 'firing' ? commits : 0);
    return {
      host: gitHostOf(object.url),
      listings,
      clones: Math.min(listings, commits),
      pushes: 0,
    };
  }

  /** None for an app whose update waits for a person, or does not pass through this cluster. */
  estimateDelay(policy: ImagePolicy): Delay[] {
    const { context } = this;
    const { snapshot } = context;
    const repository = repositoryOf(snapshot, policy);
    const automation = findRelatedAutomations(snapshot, policy)
      .filter(isRunning)
      .find((each) => {
        const { push, checkout } = branchesOf(snapshot, each);
        return push === checkout;
      });
    const source = automation && this.sources.get(automation)?.[0]?.source;
    if (!repository || !isRunning(repository) || policy.suspended || !automation || !source)
      return [];
    const polling = this.pollingDelayOf(repository) + this.pollingDelayOf(source);
    const work =
      (medianRunTime(context, repository) ?? 0) + (medianRunTime(context, automation) ?? 0);
    // At worst each poll has just been missed, and a scan and a run are already under way.
    return [{ expected: polling / 2 + work, worst: polling + 2 * work }];
  }

  private pollingDelayOf(source: WithInterval<WebhookTarget>): number {
    return findWebhookCoverage(this.context, source).state === 'firing'
      ? 0
      : this.intervalOf(source);
  }
}

/** `sees` picks the objects that count. */
export function buildForecast(
  context: Context,
  scenario: Scenario,
  sees: (object: FluxObject) => boolean,
): Forecast {
  const { snapshot } = context;
  const model = new LoadModel(context, scenario, sees);
  return {
    git: [...all(snapshot, 'ImageUpdateAutomation'), ...findDeployedGitSources(snapshot)]
      .filter(sees)
      .filter(isRunning)
      .map((each) => model.estimateGitLoad(each)),
    scans: all(snapshot, 'ImageRepository')
      .filter(sees)
      .filter(isRunning)
      .map((each) => ({
        host: registryOf(each.image),
        scans: runsPerDay(model.intervalOf(each), medianRunTime(context, each) ?? 0),
      })),
    occupancies: queuesOf(context).flatMap((queue) =>
      queue.controller
        ? [
            {
              controller: queue.controller.name,
              namespace: queue.controller.namespace,
              share: estimateOccupancy(context, queue, model.intervalOf),
            },
          ]
        : [],
    ),
    delays: all(snapshot, 'ImagePolicy')
      .filter(sees)
      .flatMap((policy) => model.estimateDelay(policy)),
  };
}
