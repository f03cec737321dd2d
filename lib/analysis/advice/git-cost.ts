// Estimates an automation's load on its Git host. docs/advice.md says how accurate that is.
import { DAY, SECOND } from '@/lib/text/time';

/** Counts are per day. */
export type AutomationActivity = {
  runTime: number;
  /** True up to Flux 2.2, and in later versions with a separate push branch or a refspec. */
  alwaysClones: boolean;
  /** `triggers` are runs not started by the interval. `newTags` are those of them with a new tag to write. */
  triggers: number;
  newTags: number;
  /** Commits to its branch by others. */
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

/** An interval counts from the end of a run. */
export function runsPerDay(interval: number, runTime: number): number {
  return DAY / Math.max(interval + runTime, SECOND);
}

export function estimateGitCost(workload: AutomationActivity, interval: number): GitCost {
  const { runTime, alwaysClones, triggers, newTags, foreignCommits, pushes } = workload;
  const runs = runsPerDay(interval, runTime) + triggers;
  // With no new tag a run only lists the remote, and clones as well if the branch has moved.
  const listings = alwaysClones ? 0 : runs - newTags;
  const clones = alwaysClones ? runs : newTags + Math.min(listings, foreignCommits);
  return { runs, clones, listings, pushes, total: clones + listings + pushes };
}
