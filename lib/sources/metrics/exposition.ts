// Parses the Prometheus text format as a stream. For an unwanted metric, only the name is parsed.
import { forEachLine, type TextChunks } from '@/lib/text/lines';
import { count } from '@/lib/text/words';
import { parseSampleValue } from './sample-value';
import type { Labels } from './series-builder';

export type Sample = { name: string; labels: Labels; value: number };

const MAX_SAMPLES = 100_000;
const NAME = /^[a-zA-Z_:][\w:]*/;
const LABEL = /\s*([a-zA-Z_]\w*)\s*=\s*"((?:[^"\\]|\\.)*)"\s*,?/y;

function parseSample(name: string, rest: string): Sample | null {
  const labels: [string, string][] = [];
  let position = 0;
  if (rest.startsWith('{')) {
    position = LABEL.lastIndex = 1;
    for (let match = LABEL.exec(rest); match; match = LABEL.exec(rest)) {
      const [, label = '', value = ''] = match;
      labels.push([
        label,
        value.replace(/\\(.)/g, (_, escaped: string) => (escaped === 'n' ? '\n' : escaped)),
      ]);
      position = LABEL.lastIndex;
    }
    if (rest.charAt(position++) !== '}') return null;
  }
  const [value] = rest.slice(position).trim().split(/\s/);
  return value
    ? { name, labels: Object.fromEntries(labels), value: parseSampleValue(value) }
    : null;
}

export async function readExposition(
  pieces: TextChunks,
  wanted: ReadonlySet<string>,
): Promise<Sample[]> {
  const samples: Sample[] = [];
  await forEachLine(pieces, (line) => {
    const [name = ''] = NAME.exec(line) ?? [];
    const sample = wanted.has(name) && parseSample(name, line.slice(name.length).trimStart());
    if (sample && samples.push(sample) > MAX_SAMPLES)
      throw new Error(`A pod serves more than ${count(MAX_SAMPLES, 'sample')}.`);
  });
  return samples;
}
