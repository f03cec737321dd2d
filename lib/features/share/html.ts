// A snapshot as one page with no script, which is both what a link opens and the file to download.
import type { Finding } from '@/lib/model/finding';
import {
  groupSimilarFindings,
  describeEntryExtent,
  formatStacks,
  stageTime,
  describeFindingState,
  formatUtcTime,
  type SharedReport,
} from '@/lib/store/shared-report';
import { markup, type Markup } from '@/lib/text/markup';
import { STYLE } from '@/lib/text/page-style';
import { capitalise, count } from '@/lib/text/words';
import { drawChart, drawTimeline } from './drawings';

const ENTRIES_UNFOLDED = 15;

/** `origin` makes the link to the live view work from a file. */
export type SnapshotPageOptions = { origin: string; hasDownloads: boolean; expiresAt?: number };

function section(title: string, isWanted: boolean, body: Markup): Markup | false {
  return isWanted && markup`<h2>${title}</h2>${body}`;
}

function row(at: string, text: string, aside: string, lines: string[]): Markup {
  return markup`<li><time datetime="${at}">${formatUtcTime(at)}</time><div>${text} <small>${aside}</small>${lines.filter(Boolean).map((line) => markup`<p>${line}</p>`)}</div></li>`;
}

function finding(report: SharedReport, [first, ...others]: [Finding, ...Finding[]]): Markup {
  const { severity, title, code, cause, summary, evidence, fix } = first;
  const { isPast, label: standing, note } = describeFindingState(report, first);
  return markup`<li><div class="heading"><span class="pill ${isPast ? '' : severity}">${capitalise(standing)}</span><h3>${title}</h3><small>${code}${cause && ` / ${cause}`}</small></div>
<p>${isPast && 'At the time: '}${summary}</p>${note !== null && markup`<p>${note}</p>`}<dl class="evidence">${evidence.map(({ label, value }) => markup`<dt>${label}</dt><dd>${value}</dd>`)}
${!isPast && markup`<dt>What to do</dt><dd>${fix.text}${fix.command ? markup`<pre>${fix.command}</pre>` : null}</dd>`}</dl>
${others.length > 0 && markup`<details><summary>${others.length} more like it</summary><ul>${others.map((other) => finding(report, [other]))}</ul></details>`}</li>`;
}

const STAGE_LEVELS: Record<string, string> = { done: 'healthy', blocked: 'warning' };

function stage(each: NonNullable<SharedReport['trace']>[number]): Markup {
  const { name, state, detail } = each;
  return markup`<li><div class="heading"><h3>${capitalise(name)}</h3><span class="pill ${STAGE_LEVELS[state] ?? ''}">${capitalise(state)}</span><small>${stageTime(each)}</small></div><p>${detail}</p></li>`;
}

function history({ entries }: SharedReport['timeline']): Markup {
  const rows = entries.map((entry) =>
    row(entry.at, entry.summary, describeEntryExtent(entry), entry.lines),
  );
  const older = rows.slice(ENTRIES_UNFOLDED);
  return markup`<ol class="card rows">${rows.slice(0, ENTRIES_UNFOLDED)}</ol>${
    older.length > 0 &&
    markup`<details><summary>${count(older.length, 'older entry', 'older entries')}</summary><ol class="card rows">${older}</ol></details>`
  }`;
}

function body(report: SharedReport): Markup {
  const {
    title,
    summary,
    health,
    facts,
    trace = [],
    findings,
    omittedFindings,
    timeline,
    charts,
    activity,
    captures,
    specs,
  } = report;
  const folded = (heading: string, ...texts: string[]): Markup =>
    markup`<details><summary>${heading}</summary>${texts.filter(Boolean).map((text) => markup`<pre>${text}</pre>`)}</details>`;
  return markup`<header><div class="heading"><h1>${title}</h1><span class="pill ${health.level}">${health.label}</span></div>${summary !== findings[0]?.summary && markup`<p>${summary}</p>`}</header>
<div class="card"><dl class="facts">${facts.map(([label, value]) => markup`<div><dt>${label}</dt><dd>${value}</dd></div>`)}</dl></div>
${section('Trace', trace.length > 0, markup`<ul class="card">${trace.map(stage)}</ul>`)}
${section('Findings', findings.length > 0, markup`<ul class="card">${groupSimilarFindings(report).map((alike) => finding(report, alike))}${omittedFindings > 0 && markup`<li><p>And ${omittedFindings} more.</p></li>`}</ul>`)}
${section('Timeline', timeline.entries.length + charts.length > 0, markup`<div class="card"><div>${drawTimeline(timeline)}${charts.map((chart) => drawChart(timeline, chart))}</div></div>`)}
${section('Who did what', activity.length > 0, markup`<ol class="card rows">${activity.map(({ at, text, detail }) => row(at, text, '', [detail]))}</ol>`)}
${section('History', timeline.entries.length > 0, history(timeline))}
${section('Dumps and logs', captures.length > 0, markup`<div class="card">${captures.map((each) => folded(`${each.title}, ${formatUtcTime(each.at)}`, formatStacks(each), each.log.join('\n')))}</div>`)}
${section('Specs', specs.length > 0, markup`<div class="card">${specs.map((each) => folded(each.title, each.yaml))}</div>`)}`;
}

function page(title: string, description: string, bar: Markup, main: Markup): string {
  return markup`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="content-security-policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<meta name="robots" content="noindex"><meta name="referrer" content="no-referrer"><link rel="icon" href="data:,">
<title>${title} · Tagtrail</title><meta name="description" content="${description}"><meta property="og:site_name" content="Tagtrail">
<meta property="og:title" content="${title}"><meta property="og:description" content="${description}">
<style>${{ markup: STYLE }}</style></head>
<body><header class="bar"><div><b>Tagtrail</b>${bar}</div></header><main>${main}</main></body></html>
`.markup;
}

export function renderSnapshotHtml(
  report: SharedReport,
  { origin, hasDownloads, expiresAt }: SnapshotPageOptions,
): string {
  const { title, summary, takenAt, takenBy, isDemo, livePath } = report;
  const bar = markup`${isDemo && markup`<span class="pill">Demo</span>`}<span>Snapshot taken ${formatUtcTime(takenAt)} by ${takenBy}.${expiresAt ? ` Expires ${formatUtcTime(expiresAt).slice(0, 10)}.` : ''}</span>
<nav>${hasDownloads && markup`<a href="?format=html">HTML file</a><a href="?format=markdown">Markdown</a>`}<a href="${origin}${livePath}">Open the live view</a></nav>`;
  return page(title, summary, bar, body(report));
}

/** A page that says one thing. */
export function noticeHtml(title: string, text: string): string {
  return page(
    title,
    text,
    markup``,
    markup`<div class="heading"><h1>${title}</h1></div><p>${text}</p>`,
  );
}

export function notFoundHtml(): string {
  return noticeHtml(
    'This link does not open',
    'It may have expired or been revoked, be mistyped, or show something that you may not see.',
  );
}
