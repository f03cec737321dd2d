// A shared incident stores a separate snapshot for each namespace. This file merges them into one report for
// a reader who may see several of those namespaces.
import { sumBy, uniqBy } from 'es-toolkit';
import { groupBy } from '@/lib/model/group-by';
import type { SharedReport } from '@/lib/store/shared-report';

type Part = { namespace: string; report: SharedReport };

/** Health levels, worst first. The merged report takes its title and state from the worst snapshot. */
const LEVELS = ['critical', 'warning', 'unknown', 'pending', 'suspended', 'healthy'];

/** Lists a fact once if every snapshot agrees on it. Otherwise lists each namespace's value. */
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
  // Timeline entries do not name their object, so add the namespace to show where each entry came from.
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
