// A link to a shared incident has a snapshot for each namespace. A reader of several namespaces gets them as one.
import { sumBy, uniqBy } from 'es-toolkit';
import { groupBy } from '@/lib/model/group-by';
import type { SharedReport } from '@/lib/store/shared-report';

type Part = { namespace: string; report: SharedReport };

/** The part that needs attention most gives the title and the state. */
const LEVELS = ['critical', 'warning', 'unknown', 'pending', 'suspended', 'healthy'];

/** A fact that differs between the parts is given for each namespace. */
function mergeFacts(parts: Part[]): SharedReport['facts'] {
  const facts = parts.flatMap(({ namespace, report }) =>
    report.facts.map(([label, value]) => ({ namespace, label, value })),
  );
  return [...groupBy(facts, ({ label }) => label)].map(([label, each]) => {
    const [first] = each;
    const isCommon =
      each.length === parts.length && each.every(({ value }) => value === first?.value);
    const values = each.map(({ namespace, value }) => `${value} (${namespace})`);
    return [label, first && isCommon ? first.value : values.join('; ')];
  });
}

export function mergeParts(parts: Part[]): SharedReport | null {
  const reports = parts
    .map(({ report }) => report)
    .sort((a, b) => LEVELS.indexOf(a.health.level) - LEVELS.indexOf(b.health.level));
  const [lead] = reports;
  if (!lead || reports.length === 1) return lead ?? null;
  const union = <Item>(itemsOf: (report: SharedReport) => Item[]): Item[] =>
    uniqBy(reports.flatMap(itemsOf), (item) => JSON.stringify(item));
  // The entries of one part's timeline do not name their object.
  const entries = parts.flatMap(({ namespace, report }) =>
    report.timeline.entries.map((entry) => ({
      ...entry,
      summary: `${entry.summary} (${namespace})`,
    })),
  );
  return {
    ...lead,
    namespaces: union(({ namespaces }) => namespaces).sort(),
    facts: mergeFacts(parts),
    findings: union(({ findings }) => findings),
    pastFindings: union(({ pastFindings = [] }) => pastFindings),
    omittedFindings: sumBy(reports, ({ omittedFindings }) => omittedFindings),
    timeline: {
      from: Math.min(...reports.map(({ timeline }) => timeline.from)),
      to: Math.max(...reports.map(({ timeline }) => timeline.to)),
      entries: entries.sort((a, b) => b.at.localeCompare(a.at)),
    },
    activity: union(({ activity }) => activity).sort((a, b) => a.at.localeCompare(b.at)),
    specs: union(({ specs }) => specs),
  };
}
