// Estimates an automation's load on its Git host. docs/advice.md says how accurate that is.
import { DAY, SECOND } from '@/lib/text/time';

/** How much work one automation does. All counts are per day. */
export type AutomationActivity = {
  runTime: number;
  /**
   * Whether every run clones. That is so up to Flux 2.2, and later with a separate push branch or a refspec.
   */
  alwaysClones: boolean;
  /**
   * `triggers` counts runs started by an event instead of the interval. `newTags` counts those that write a
   * tag.
   */
  triggers: number;
  newTags: number;
  /** Commits that other automations make to the branch that this automation checks out. */
  foreignCommits: number;
  pushes: number;
};

export type GitCost = {
  runs: number;
  clones: number;
  listings: number;
  pushes: number;
  total: number;
};

/** Flux starts counting the interval when a run ends, so each cycle lasts the interval plus the run time. */
export function runsPerDay(interval: number, runTime: number): number {
  return DAY / Math.max(interval + runTime, SECOND);
}

export function estimateGitCost(workload: AutomationActivity, interval: number): GitCost {
  const { runTime, alwaysClones, triggers, newTags, foreignCommits, pushes } = workload;
  const runs = runsPerDay(interval, runTime) + triggers;
  // A run with no new tag only calls `ls-remote`. It also clones if the branch has new commits.
  const listings = alwaysClones ? 0 : runs - newTags;
  const clones = alwaysClones ? runs : newTags + Math.min(listings, foreignCommits);
  return { runs, clones, listings, pushes, total: clones + listings + pushes };
}
