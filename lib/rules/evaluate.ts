import { createHash } from 'node:crypto';
import { idOf } from '@/lib/flux/model';
import { formatOptionalTime, formatTime } from '@/lib/text/time';
import { messageOf } from '@/lib/text/words';
import { blindSpotsOf } from './blind-spots';
import { SEVERITIES, type BlindSpot, type Finding, type Report, type Subject } from './finding';
import { RULES } from './registry';
import type { Context, Rule, Verdict } from './rule';

export type Evaluation = {
  findings: Finding[];
  blindSpots: BlindSpot[];
  hasImageAutomation: boolean;
};

function findingId(cluster: string, code: string, subject: Subject & { facet?: string }): string {
  return createHash('sha256')
    .update(`${cluster}\n${code}\n${idOf(subject)}${subject.facet ?? ''}`)
    .digest('hex')
    .slice(0, 16);
}

function toFinding(cluster: string, code: string, subject: Subject, verdict: Verdict): Finding {
  const { cause, severity, title, summary, since, evidence, fix, causedBy, holder } = verdict;
  const { kind, namespace, name } = subject;
  return {
    id: findingId(cluster, code, subject),
    code,
    cause,
    severity,
    object: { cluster, kind, namespace, name },
    title,
    summary,
    since: formatOptionalTime(since),
    evidence,
    fix,
    causedBy: causedBy ? findingId(cluster, causedBy.code, causedBy.subject) : null,
    ...(holder && { holder }),
  };
}

/** Runs every rule on one cluster. A rule that throws on one object blinds only that. */
export function evaluate(context: Context, rules: readonly Rule[] = RULES): Evaluation {
  const { cluster } = context.snapshot;
  const findings: Finding[] = [];
  const blindSpots = blindSpotsOf(context).map((spot) => ({ cluster, ...spot }));
  for (const rule of rules) {
    for (const subject of rule.subjects(context)) {
      try {
        const verdict = rule.check(context, subject);
        if (verdict) findings.push(toFinding(cluster, rule.code, subject, verdict));
      } catch (error) {
        const message = `The ${rule.code} check broke on ${idOf(subject)}: ${messageOf(error)}. This is a bug in Tagtrail.`;
        blindSpots.push({ cluster, source: subject.kind, message });
      }
    }
  }
  const hasImageAutomation = context.snapshot.sources.some(
    ({ kind, apiVersion }) => kind === 'ImageUpdateAutomation' && apiVersion !== null,
  );
  return { findings, blindSpots, hasImageAutomation };
}

const RULE_ORDER = new Map(RULES.map(({ code }, index) => [code, index]));

export function worstFirst(a: Finding, b: Finding): number {
  const place = ({ object }: Finding): string => `${object.cluster}/${idOf(object)}`;
  return (
    SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) ||
    (RULE_ORDER.get(a.code) ?? 0) - (RULE_ORDER.get(b.code) ?? 0) ||
    (place(a) === place(b) ? 0 : place(a) < place(b) ? -1 : 1)
  );
}

/** Joins the clusters' results. A cluster without image automation is a choice if another has it. */
export function reportOf(
  at: number,
  atSource: Report['atSource'],
  results: readonly Evaluation[],
): Report {
  const findings = results.flatMap((result) => {
    const isChoice = results.some((other) => other !== result && other.hasImageAutomation);
    return result.findings.map((finding): Finding =>
      isChoice && finding.code === 'not-installed' ? { ...finding, severity: 'info' } : finding,
    );
  });
  return {
    at: formatTime(at),
    atSource,
    findings: findings.sort(worstFirst),
    blindSpots: results.flatMap(({ blindSpots }) => blindSpots),
  };
}
