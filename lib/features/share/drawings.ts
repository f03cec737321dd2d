// Draws a snapshot's timeline and charts as inline SVG. The SVG stretches to the page width, so the labels
// are HTML to keep them from being distorted.
import { formatUtcTime, type SharedChart, type SharedReport } from '@/lib/store/shared-report';
import { markup, type Markup } from '@/lib/text/markup';
import { axisTop, FORMATS } from '@/lib/text/value-scale';

type Range = Pick<SharedReport['timeline'], 'from' | 'to'>;

const WIDTH = 1000;
const HEIGHT = 60;
const LANES: [label: string, types: string[]][] = [
  ['Runs', ['run', 'recovery']],
  ['Pushes', ['push']],
  ['New tags', ['tag']],
  ['Deploys', ['deploy']],
  ['Failures', ['failure']],
  ['Stalls', ['stall']],
  ['Restarts', ['restart']],
  ['Changes', ['action', 'spec-change']],
  ['Not watched', ['gap']],
];

function xOf({ from, to }: Range, at: number): number {
  return Math.round(Math.min(Math.max((at - from) / (to - from), 0), 1) * WIDTH * 10) / 10;
}

export function drawTimeline(timeline: SharedReport['timeline']): Markup {
  const lanes = LANES.map(([label, types]) => {
    const marks = timeline.entries
      .filter(({ type }) => types.includes(type))
      .map(({ at, until, type, summary }) => {
        const x = Math.min(xOf(timeline, Date.parse(at)), WIDTH - 4);
        const width = Math.max(xOf(timeline, until ? Date.parse(until) : timeline.to) - x, 4);
        return markup`<rect class="${type}" x="${x}" width="${width.toFixed(1)}" height="10"><title>${summary}, ${formatUtcTime(at)}</title></rect>`;
      });
    return (
      marks.length > 0 &&
      markup`<div class="lane"><span>${label}</span><svg role="img" aria-label="${label}" height="10" viewBox="0 0 ${WIDTH} 10" preserveAspectRatio="none">${marks}</svg></div>`
    );
  });
  return markup`${lanes}<div class="lane"><span></span><p class="axis"><span>${formatUtcTime(timeline.from)}</span><span>${formatUtcTime(timeline.to)}</span></p></div>`;
}

function peakOf({ points }: SharedChart['lines'][number]): number {
  return points.reduce((most, [, value]) => Math.max(most, value ?? 0), 0);
}

export function describeChart({ unit, lines, limit }: SharedChart): string {
  const peaks = lines.map(
    (line) => `${line.label ? `${line.label} peak` : 'Peak'} ${FORMATS[unit](peakOf(line))}`,
  );
  return [...peaks, ...(limit === null ? [] : [`Limit ${FORMATS[unit](limit)}`])].join(', ');
}

export function drawChart(range: Range, chart: SharedChart): Markup {
  const top = axisTop(Math.max(...chart.lines.map(peakOf)), chart.unit);
  const paths = chart.lines.map(({ points }, index) => {
    const steps = points.map(([at, value], place) => {
      if (value === null) return '';
      const point = `${xOf(range, at)} ${(HEIGHT * (1 - value / top)).toFixed(1)}`;
      // Start each segment with a zero-length stroke (`h0`), so that a single value between two gaps appears
      // as a dot.
      return points[place - 1]?.[1] == null ? `M${point}h0` : `L${point}`;
    });
    return markup`<path class="${index === 0 ? 'main' : 'second'}" d="${steps.join('')}"/>`;
  });
  return markup`<figure><figcaption><b>${chart.title}</b><span>${describeChart(chart)}</span></figcaption><div class="lane"><span class="scale"><span>${FORMATS[chart.unit](top)}</span><span>0</span></span><svg class="chart" role="img" aria-label="Chart: ${chart.title}" height="${HEIGHT}" viewBox="0 0 ${WIDTH} ${HEIGHT}" preserveAspectRatio="none">${paths.reverse()}</svg></div></figure>`;
}
