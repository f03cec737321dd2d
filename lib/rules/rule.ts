// What a rule declares. The rest of Tagtrail goes by these fields, never by a rule's code.
import type { Advice } from '@/lib/analysis/advice/advice';
import type { Context } from '@/lib/analysis/context';
import type { Finding, FindingHead, Severity, Subject } from '@/lib/model/finding';
import type { Ref } from '@/lib/model/identity';
import type { Kind, Table } from '@/lib/model/kinds';
import type { ObjectOf } from '@/lib/model/objects';
import type { RichEvidence, RichFix } from '@/lib/model/rich-finding';
import type { Snapshot } from '@/lib/model/snapshot';
import type { Text } from '@/lib/text/spans';

export type Verdict<Cause extends string = string> = {
  cause: Cause | null;
  severity: Severity;
  title: string;
  summary: Text;
  since: number | null;
  evidence: RichEvidence[];
  fix: RichFix;
  holder?: Subject;
  location?: Finding['location'];
  causedBy?: { code: string; subject: Subject };
  /** What it is about, if not the object that was checked. */
  subject?: Subject;
  /** Tells apart the findings of one rule on one object. */
  facet?: string;
  /** What the Advice page shows for it. */
  advice?: Advice;
};

export type Verdicts<Cause extends string = string> = Verdict<Cause> | Verdict<Cause>[] | null;

/**
 * A check for each kind of object that the rule judges. `Cluster` runs once, for what is about no one object.
 * Each is a plain function: on a live cluster it runs again when something that it read has changed.
 */
export type Checks<Cause extends string = string> = {
  [K in Table]?: (context: Context, object: ObjectOf<K>) => Verdicts<Cause>;
} & { Cluster?: (context: Context) => Verdicts<Cause> };

/** How a finding is treated. A rule may set these otherwise for some of its causes. */
export type Traits = {
  /** The health label of an object whose worst finding this is. */
  label: string;
  /** Whether it blocks updates of the apps that depend on its object. */
  blocksApps: boolean;
  /** It is about how a thing is set up, not whether it works, so it does not count towards health. */
  isAdvice?: boolean;
  /** The page that lists such findings. With severity info, they are listed nowhere else. */
  page?: 'advice' | 'receivers';
  /** With severity info, it is on the overview but not on its object's page. */
  isMinor?: boolean;
  /** The button that helps, if one does. `restart` is of the object's controller. */
  remedy?: 'reconcile' | 'resume' | 'restart' | null;
};

/** Findings with one key are one incident. */
export type RootCause = { key: string; controller?: Ref & { isStopped: boolean } };

export type IncidentTraits = {
  /** Null for a finding of this rule that opens no incident. */
  rootCause(snapshot: Snapshot, finding: FindingHead): RootCause | null;
  /** Whether markers that have not been read yet could explain the finding. If so, it waits for them after startup. */
  awaitsMarkers?(context: Context, finding: FindingHead): boolean;
  /** Whether the finding is no longer reported, but nothing proves a recovery yet. */
  isRecovering?(context: Context, finding: FindingHead): boolean;
  /** It stays in its first incident even when its root cause changes. */
  keepsIncident?: boolean;
  /** When the same fault comes back it is info at first, which must not count as a recovery. */
  returnsAsInfo?: boolean;
  /** The finding is an after-effect of a stopped controller, and joins that incident if one is open. */
  joinsStoppedController?: boolean;
};

export type Rule<Cause extends string = string> = Traits & {
  code: string;
  causes: readonly Cause[];
  byCause?: Partial<Record<Cause, Partial<Traits>>>;
  /** A kind that cannot be read is reported as a blind spot for the codes that need it. */
  needs: readonly (Kind | 'metrics' | 'markers')[];
  /** Whether its findings are right for manifests from Git, which have no status. */
  evaluatesManifests: boolean;

  /** Further checks for such manifests alone, which `tagtrail lint` runs. */
  manifestChecks?: Checks<Cause>;
  /** Null when its findings open no incident. */
  incident: IncidentTraits | null;
  /** Its findings are stalls, which timelines show from start to end. */
  isStall?: boolean;
  /** With image automation on another cluster, this finding is only info. */
  isInfoIfInstalledElsewhere?: boolean;
  /** Findings with one title are shown as one problem. A key splits them further; null keeps one apart. */
  problemKey?(snapshot: Snapshot, finding: FindingHead): string | null;
  checks: Checks<Cause>;
};

/** The causes of a rule that keeps a table with a row for each. */
export function causesIn<Cause extends string>(table: Record<Cause, unknown>): Cause[] {
  return Object.keys(table) as Cause[];
}

export type Check<S, Cause extends string> = (
  context: Context,
  subject: S,
) => Verdict<Cause> | null;

/** The same check for several kinds. */
export function forKinds<K extends Table, Cause extends string>(
  kinds: readonly K[],
  check: (context: Context, object: ObjectOf<K>) => Verdicts<Cause>,
): Checks<Cause> {
  return Object.fromEntries(kinds.map((kind) => [kind, check]));
}

/** For a rule that can find several things on one object. Each check's name is part of its finding's id. */
export function runNamedChecks<S, Cause extends string>(
  context: Context,
  subject: S,
  checks: Record<string, (context: Context, subject: S) => Verdicts<Cause>>,
): Verdict<Cause>[] {
  return Object.entries(checks).flatMap(([name, check]) =>
    [check(context, subject) ?? []]
      .flat()
      .map((verdict) => ({ ...verdict, facet: name + (verdict.facet ?? '') })),
  );
}
