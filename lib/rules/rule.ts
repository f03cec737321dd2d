// The types that define a rule. Other code should read these fields, and never test for a specific rule code.
import type { Advice } from '@/lib/analysis/advice/advice';
import type { Context } from '@/lib/analysis/context';
import { type Destination } from '@/lib/analysis/destinations/destination';
import type { DeferredText, TextOf } from '@/lib/model/deferred-text';
import type { Finding, FindingHead, Severity, Subject } from '@/lib/model/finding';
import type { Ref } from '@/lib/model/identity';
import type { Kind, Table } from '@/lib/model/kinds';
import type { ObjectOf } from '@/lib/model/objects';
import type { RichEvidence, RichFix } from '@/lib/model/rich-finding';
import type { Snapshot } from '@/lib/model/snapshot';
import type { Text } from '@/lib/text/spans';
import type { FindLinks, Links } from './roots/links';

export type Verdict<Cause extends string = string> = {
  cause: Cause | null;
  severity: Severity;
  title: string;
  summary: Text;
  since: number | null;
  evidence: RichEvidence[];
  fix: RichFix;
  holder?: Subject;
  /** For a finding on an app, the destinations that it affects. The default is all of them. */
  destinations?: Destination[];
  location?: Finding['location'];
  /** Links that only the check can work out. They are added to those from the rule's `findLinks`. */
  links?: Links;
  /** The object that the finding is reported on, if that differs from the object that was checked. */
  subject?: Subject;
  /** Makes the finding's id unique when one rule reports several findings on the same object. */
  facet?: string;
  /** The details that the Advice page shows for this finding. */
  advice?: Advice;
};

/** A tip that a cluster can have for nearly every object. Its text is built only when it is shown. */
export type DeferredVerdict<Cause extends string = string> = Omit<
  Verdict<Cause>,
  keyof TextOf<Verdict>
> & { severity: 'info'; text: DeferredText<TextOf<Verdict>> };

export type Verdicts<Cause extends string = string> = Verdict<Cause> | Verdict<Cause>[] | null;

/**
 * A rule's checks, keyed by the kind of object that each examines. `Cluster` runs once for the whole cluster.
 * On a live cluster, a check runs again whenever something that it read has changed.
 */
export type Checks<Cause extends string = string> = {
  [K in Table]?: (
    context: Context,
    object: ObjectOf<K>,
  ) => Verdicts<Cause> | DeferredVerdict<Cause>;
} & { Cluster?: (context: Context) => Verdicts<Cause> };

/**
 * How a rule's findings are treated. A rule can override these settings for individual causes with `byCause`.
 */
export type Traits = {
  /** The health label that an object gets when this is its most severe finding. */
  label: string;
  /** Whether the finding blocks updates to the apps that depend on its object. */
  blocksApps: boolean;
  /** Whether the finding only suggests a better configuration. Advice does not affect an object's health. */
  isAdvice?: boolean;
  /** The page that lists these findings. Those with severity info appear only on that page. */
  page?: 'advice' | 'receivers';
  /** If true, a finding with severity info appears on the overview but not on its object's page. */
  isMinor?: boolean;
  /** If true, the finding says more than its root does, so pages and incidents show it before the root. */
  leadsItsFault?: boolean;
  /** The action button to offer with the finding, if any. `restart` restarts the object's controller. */
  remedy?: 'reconcile' | 'resume' | 'restart' | null;
};

/** Findings whose root causes have the same key are grouped into one incident. */
export type RootCause = { key: string; controller?: Ref & { isStopped: boolean } };

export type IncidentTraits = {
  /** Returns null if this particular finding should not open an incident. */
  rootCause(snapshot: Snapshot, finding: FindingHead): RootCause | null;
  /**
   * Whether markers that have not been read yet could explain the finding. If so, Tagtrail waits for them
   * after startup before it opens an incident.
   */
  awaitsMarkers?(context: Context, finding: FindingHead): boolean;
  /** Whether the finding is no longer reported, but nothing proves a recovery yet. */
  isRecovering?(context: Context, finding: FindingHead): boolean;
  /** If true, the finding stays in its original incident even when its root cause changes. */
  keepsIncident?: boolean;
  /** If true, a recurring failure starts with severity info, and that must not be counted as a recovery. */
  returnsAsInfo?: boolean;
  /** The finding is an after-effect of a stopped controller, and joins that incident if one is open. */
  joinsStoppedController?: boolean;
};

export type Rule<Cause extends string = string> = Traits & {
  code: string;
  causes: readonly Cause[];
  byCause?: Partial<Record<Cause, Partial<Traits>>>;
  /**
   * The inputs that the rule reads. While one is unreadable, the absence of a finding does not prove a
   * recovery.
   */
  needs: readonly (Kind | 'metrics' | 'markers')[];
  /** Whether `checks` also gives correct results for manifests from Git, which have no status. */
  evaluatesManifests: boolean;

  /** Extra checks that run only on manifests from Git, in `tagtrail lint`. */
  manifestChecks?: Checks<Cause>;
  /** How the rule's findings are grouped into incidents. Null if they never open an incident. */
  incident: IncidentTraits | null;
  /** Says how a finding depends on other findings, so that one fault is reported as one root with its symptoms. */
  findLinks?: FindLinks;
  /** Whether a new tag failed to roll out. In the last environment, its Prometheus alert is then critical. */
  isFailedRelease?(finding: FindingHead): boolean;
  /** Whether the findings are stalls, which the timeline shows as a period with a start and an end. */
  isStall?: boolean;
  /** If true, the finding's severity drops to info when another watched cluster has image automation. */
  isInfoIfInstalledElsewhere?: boolean;
  /**
   * Findings with the same title are shown as one problem. If this is defined, they must also have the same
   * key, and a finding whose key is null is shown by itself.
   */
  problemKey?(snapshot: Snapshot, finding: FindingHead): string | null;
  checks: Checks<Cause>;
};

/** Lists a rule's causes, given a table that has one entry per cause. */
export function causesIn<Cause extends string>(table: Record<Cause, unknown>): Cause[] {
  return Object.keys(table) as Cause[];
}

export type Check<S, Cause extends string> = (
  context: Context,
  subject: S,
) => Verdict<Cause> | null;

/** Registers the same check for several kinds of object. */
export function forKinds<K extends Table, Cause extends string>(
  kinds: readonly K[],
  check: (context: Context, object: ObjectOf<K>) => Verdicts<Cause>,
): Checks<Cause> {
  return Object.fromEntries(kinds.map((kind) => [kind, check]));
}

/**
 * Runs several checks on one object. Each check's name becomes part of its finding's id, so renaming a check
 * changes the ids.
 */
export function runNamedChecks<S, Cause extends string>(
  context: Context,
  subject: S,
  checks: Record<string, (context: Context, subject: S) => Verdicts<Cause>>,
): Verdict<Cause>[] {
  const verdicts: Verdict<Cause>[] = [];
  for (const [name, check] of Object.entries(checks))
    for (const verdict of listVerdicts(check(context, subject)))
      verdicts.push({ ...verdict, facet: name + (verdict.facet ?? '') });
  return verdicts;
}

/** Every check's result goes through this, and `flat` would take longer than most checks do. */
export function listVerdicts<Item extends object>(found: Item | Item[] | null | undefined): Item[] {
  return Array.isArray(found) ? found : found ? [found] : [];
}
