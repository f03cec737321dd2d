import type { Advice } from '@/lib/analysis/advice/advice';
import type { Context } from '@/lib/analysis/context';
import { findDependentApps } from '@/lib/model/chain';
import { SEVERITIES, type FindingHead, type Report, type Subject } from '@/lib/model/finding';
import { ALL_KINDS, hasRole, tablesOf, type Table } from '@/lib/model/kinds';
import { subjectOf } from '@/lib/model/mentions';
import { idOf, type ClusterObject } from '@/lib/model/objects';
import {
  matchesFilter,
  isFiltering,
  type FleetFilter,
  type Placement,
} from '@/lib/model/organisation';
import {
  plainBlindSpot,
  plainFinding,
  type RichBlindSpot,
  type RichFinding,
} from '@/lib/model/rich-finding';
import { all, objectOf, type Snapshot } from '@/lib/model/snapshot';
import { cached } from '@/lib/model/tracking/cached';
import { inRun } from '@/lib/model/tracking/reads';
import { formatTime } from '@/lib/text/time';
import { messageOf } from '@/lib/text/words';
import {
  findEvaluationGaps,
  groupGapsIntoBlindSpots,
  BLIND_SPOT_CHECKS,
  type ClusterBlindSpot,
} from './blind-spots';
import { toOutcome, type FindingOutcome } from './common/verdict-outcome';
import { listPlacements, findPlacementsAffectedBy } from './impact';
import { ruleOf, RULES } from './registry';
import { filterFindings } from './roots/fold';
import { linkToRoots } from './roots/link-to-roots';
import { listVerdicts, type DeferredVerdict, type Rule, type Verdict, type Verdicts } from './rule';

export type Evaluation = {
  /** Sorted by severity, with the most severe first. */
  findings: RichFinding[];
  /** Each piece of advice, with the code of the finding that it belongs to. */
  advice: { code: string; advice: Advice }[];
  blindSpots: RichBlindSpot[];
  hasImageAutomation: boolean;
  /** The ids of the subjects on which a check threw, and of the apps that depend on them. */
  unchecked?: ReadonlySet<string>;
};

function clusterOf({ snapshot }: Context): Subject {
  return { kind: 'Cluster', namespace: null, name: snapshot.cluster };
}

/** Whether a check threw on this subject or on the whole cluster, so that having no finding proves nothing. */
export function isUnchecked(
  context: Context & Pick<Evaluation, 'unchecked'>,
  subject: Subject,
): boolean {
  const { unchecked } = context;
  if (!unchecked?.size) return false;
  return unchecked.has(idOf(subject)) || unchecked.has(idOf(clusterOf(context)));
}

function withDependentApps(snapshot: Snapshot, subject: Subject): Subject[] {
  const object = objectOf(snapshot, { object: subject });
  return [subject, ...(object ? findDependentApps(snapshot, object) : [])];
}

/**
 * One result of a check. `gap` says why an object cannot be evaluated, and objects with the same `gap` are
 * reported together as one blind spot.
 */
export type RuleOutcome =
  | FindingOutcome
  | { spot: ClusterBlindSpot; threwOn?: Subject }
  | { gap: string; subject: Subject };

export function buildErrorOutcome(
  what: string,
  subject: Subject,
  error: unknown,
): { spot: ClusterBlindSpot; threwOn: Subject } {
  const message = `${what} failed on ${idOf(subject)}: ${messageOf(error)}. This is a bug in Tagtrail.`;
  const { kind, namespace, name } = subject;
  return {
    spot: { source: kind, message, checkFailed: true },
    threwOn: { kind, namespace, name },
  };
}

/** Turns an exception into a blind spot for this subject, so that the other objects are still checked. */
function catchCheckErrors(
  what: string,
  subject: Subject,
  work: () => RuleOutcome[],
): RuleOutcome[] {
  try {
    return work();
  } catch (error) {
    return [buildErrorOutcome(what, subject, error)];
  }
}

/** Skipped for manifests from Git, where a missing status is normal and `lint` finds its own blind spots. */
function findBlindSpots(
  context: Context,
  subject: Subject,
  find: () => RuleOutcome[],
): RuleOutcome[] {
  return context.files ? [] : catchCheckErrors('The search for blind spots', subject, find);
}

function runCheck(
  context: Context,
  rule: Rule,
  subject: Subject,
  check: () => Verdicts | DeferredVerdict | undefined,
): RuleOutcome[] {
  return catchCheckErrors(`The ${rule.code} check`, subject, () =>
    listVerdicts<Verdict | DeferredVerdict>(check()).map((verdict) =>
      toOutcome(context, rule, verdict.subject ?? subject, verdict),
    ),
  );
}

const rulesByTable = cached(
  (rules: readonly Rule[]) =>
    new Map(
      ALL_KINDS.flatMap(tablesOf).map((table) => [
        table,
        rules.filter(({ checks }) => checks[table]),
      ]),
    ),
);

export function isEvaluated(rules: readonly Rule[], table: Table): boolean {
  return hasRole(table, 'image') || Boolean(rulesByTable(rules).get(table)?.length);
}

/** Runs every applicable rule on one object, and returns the findings and blind spots. */
export function runObjectChecks(
  context: Context,
  object: ClusterObject,
  rules: readonly Rule[],
): RuleOutcome[] {
  const outcomes = findBlindSpots(context, object, () =>
    findEvaluationGaps(context, object).map((gap) => ({ gap, subject: subjectOf(object) })),
  );
  for (const rule of rulesByTable(rules).get(object.kind) ?? []) {
    const check = rule.checks[object.kind] as (
      context: Context,
      object: ClusterObject,
    ) => Verdicts | DeferredVerdict;
    outcomes.push(...runCheck(context, rule, object, () => check(context, object)));
  }
  return outcomes;
}

/** Returns the checks that apply to the cluster as a whole, instead of to a single object. */
export function listClusterChecks(rules: readonly Rule[]): ((context: Context) => RuleOutcome[])[] {
  return [
    ...BLIND_SPOT_CHECKS.map(
      (check) => (context: Context) =>
        findBlindSpots(context, clusterOf(context), () => check(context).map((spot) => ({ spot }))),
    ),
    ...rules
      .filter(({ checks }) => checks.Cluster)
      .map(
        (rule) => (context: Context) =>
          runCheck(context, rule, clusterOf(context), () => rule.checks.Cluster?.(context)),
      ),
  ];
}

/**
 * Combines outcomes into an evaluation. The result does not depend on the order in which objects were
 * evaluated.
 */
export function buildEvaluation(
  { snapshot }: Context,
  outcomes: readonly RuleOutcome[],
): Evaluation {
  const found = outcomes
    .filter((each) => 'finding' in each)
    .sort((a, b) => worstFirst(a.finding, b.finding));
  const spots = outcomes.filter((each) => 'spot' in each);
  const unchecked = spots.flatMap(({ threwOn }) =>
    threwOn ? withDependentApps(snapshot, threwOn) : [],
  );
  const gaps = groupGapsIntoBlindSpots(outcomes.filter((each) => 'gap' in each));
  return {
    // Sort again, because a root takes the severity of its worst symptom.
    findings: linkToRoots(found).sort(worstFirst),
    advice: found.flatMap(({ finding: { code }, advice }) => (advice ? [{ code, advice }] : [])),
    blindSpots: [...spots.map(({ spot }) => spot), ...gaps].map((spot) => ({
      cluster: snapshot.cluster,
      ...spot,
    })),
    unchecked: new Set(unchecked.map(idOf)),
    hasImageAutomation:
      snapshot.objects.ResourceSetInputProvider.size > 0 ||
      snapshot.sources.some(
        ({ kind, apiVersion }) => kind === 'ImageUpdateAutomation' && apiVersion !== null,
      ),
  };
}

/** Runs every rule on one cluster, from scratch. */
export function evaluate(context: Context, rules: readonly Rule[] = RULES): Evaluation {
  const objects = ALL_KINDS.flatMap(tablesOf)
    .filter((table) => isEvaluated(rules, table))
    .flatMap((table): ClusterObject[] => all(context.snapshot, table));
  return buildEvaluation(context, [
    ...listClusterChecks(rules).flatMap((check) => inRun(() => check(context))),
    ...objects.flatMap((object) => inRun(() => runObjectChecks(context, object, rules))),
  ]);
}

/** The rules to pass to `evaluate` for manifests from Git, which have no status. */
export const MANIFEST_RULES: readonly Rule[] = RULES.flatMap((rule) => [
  ...(rule.evaluatesManifests ? [rule] : []),
  ...(rule.manifestChecks ? [{ ...rule, checks: rule.manifestChecks }] : []),
]);

/** Gives each cluster's context the snapshots of the other clusters, for the rules that compare clusters. */
export function withPeers(contexts: readonly Context[]): Context[] {
  return contexts.map((context) => ({
    ...context,
    peers: contexts.filter((other) => other !== context).map(({ snapshot }) => snapshot),
  }));
}

const RULE_ORDER = new Map(RULES.map(({ code }, index) => [code, index]));

function compare(a: string | null, b: string | null): number {
  return a === b ? 0 : (a ?? '') < (b ?? '') ? -1 : 1;
}

export function worstFirst(a: FindingHead, b: FindingHead): number {
  return (
    SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) ||
    (RULE_ORDER.get(a.code) ?? 0) - (RULE_ORDER.get(b.code) ?? 0) ||
    compare(a.object.cluster, b.object.cluster) ||
    compare(a.object.kind, b.object.kind) ||
    compare(a.object.namespace, b.object.namespace) ||
    compare(a.object.name, b.object.name)
  );
}

/**
 * Lowers the "image automation is not installed" finding to info if another cluster has image automation,
 * because leaving it out is then probably deliberate.
 */
export function adjustForOtherClusters(
  result: Evaluation,
  everyResult: readonly Evaluation[],
): RichFinding[] {
  const isInstalledElsewhere = everyResult.some(
    (other) => other !== result && other.hasImageAutomation,
  );
  if (!isInstalledElsewhere) return result.findings;
  return result.findings.map((finding) =>
    ruleOf(finding)?.isInfoIfInstalledElsewhere ? { ...finding, severity: 'info' } : finding,
  );
}

/**
 * Combines the results of all clusters into one report. Nothing is filtered out by the reader's permissions.
 */
export function buildCheckReport(
  at: number,
  atSource: Report['atSource'],
  results: readonly Evaluation[],
  addDiffs = (findings: RichFinding[]): RichFinding[] => findings,
): Report {
  const findings = results.flatMap((result) => adjustForOtherClusters(result, results));
  return {
    at: formatTime(at),
    atSource,
    findings: addDiffs(findings.sort(worstFirst)).map(plainFinding),
    blindSpots: results.flatMap(({ blindSpots }) => blindSpots).map(plainBlindSpot),
  };
}

/**
 * Removes the blind spots that affect only namespaces in which the filter matches nothing. The blind spots of
 * an unreadable namespace are kept, because that namespace might contain a match.
 */
export function filterBlindSpots(
  context: Context,
  spots: RichBlindSpot[],
  filter: FleetFilter,
  placements: Iterable<Placement> = listPlacements(context),
): RichBlindSpot[] {
  if (!isFiltering(filter) || !spots.some(({ namespaces }) => namespaces)) return spots;
  const matching = new Set<string>();
  for (const placement of placements)
    if (matchesFilter(filter, [placement])) for (const name of placement.from) matching.add(name);
  for (const { namespace, state } of context.snapshot.sources)
    if (namespace && state !== 'live' && state !== 'absent') matching.add(namespace);
  return spots.filter(
    ({ source, namespaces }) =>
      !namespaces || source === 'namespace' || namespaces.some((name) => matching.has(name)),
  );
}

/** Keeps only the findings and blind spots that affect the owners and environments in the filter. */
export function filterEvaluation(
  context: Context,
  evaluation: Evaluation,
  fleetFilter: FleetFilter,
): Evaluation {
  if (!isFiltering(fleetFilter)) return evaluation;
  return {
    ...evaluation,
    findings: filterFindings(evaluation.findings, (finding) =>
      matchesFilter(fleetFilter, findPlacementsAffectedBy(context, finding)),
    ),
    blindSpots: filterBlindSpots(context, evaluation.blindSpots, fleetFilter),
  };
}
