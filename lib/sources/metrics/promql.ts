import { METRICS, type Metric } from '@/lib/analysis/series/catalogue';
import { podPrefixOf } from '@/lib/model/pods';
import { all, type Snapshot } from '@/lib/model/snapshot';
import { SECOND } from '@/lib/text/time';
import { IDENTITY_LABELS, POD_LABELS, podNamesOf, SUMMED_LABELS } from './series-builder';

const MATCHER = /\s*[a-zA-Z_]\w*\s*(?:=~|!~|!=|=)\s*(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')\s*/
  .source;
const MATCHERS = new RegExp(`^${MATCHER}(?:,${MATCHER})*$`);

/** Parses label matchers such as `cluster="prod"`, with or without braces. Returns null if they are invalid. */
export function parseMatchers(text: string): string | null {
  const matchers = text
    .trim()
    .replace(/^\{(.*)\}$/s, '$1')
    .trim()
    .replace(/,$/, '');
  return MATCHERS.test(matchers) ? matchers : null;
}

function escapeForRegex(name: string): string {
  return name.replace(/[\\^$.|?*+()[\]{}]/g, '\\$&');
}

/** Builds a regular expression that matches the names of the controllers' current and past pods. */
export function podPatternOf(snapshot: Snapshot): string {
  const patterns = all(snapshot, 'Deployment').flatMap((controller) => {
    const prefix = podPrefixOf(controller);
    const others = podNamesOf(snapshot, controller).filter((pod) => !pod.startsWith(prefix));
    return [`${escapeForRegex(prefix)}.+`, ...others.map(escapeForRegex)];
  });
  return [...new Set(patterns)].sort().join('|');
}

export type SeriesSelector = { podPattern: string; matchers: string | null; step: number };

/**
 * Builds the query for each step's minimum or maximum. A plain selector would repeat stale samples
 * and miss dips between steps.
 */
export function queryFor(
  metric: Metric,
  bound: 'min' | 'max',
  { podPattern, matchers, step }: SeriesSelector,
): string {
  const { name, scope } = METRICS[metric];
  const extraMatchers = [scope === 'automation' && 'kind="ImageUpdateAutomation"', matchers];
  const alternatives = POD_LABELS.map((label) => {
    const selector = [`${label}=~${JSON.stringify(podPattern)}`, ...extraMatchers]
      .filter(Boolean)
      .join(',');
    return `${bound}_over_time(${name}{${selector}}[${step / SECOND}s])`;
  });
  const kept = [...new Set(IDENTITY_LABELS[scope])];
  return `sum by (${kept.join(',')}) (${bound} by (${[...kept, ...SUMMED_LABELS].join(',')}) (${alternatives.join(' or ')}))`;
}
