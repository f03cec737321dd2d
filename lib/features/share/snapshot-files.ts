// Serves a snapshot as a web page or a downloadable file, either from a shared link or directly from current
// data.
import { z } from 'zod';
import { plainReport } from '@/lib/auth/scope/share-view';
import { read } from '@/lib/features/operation';
import type { SharedReport } from '@/lib/store/shared-report';
import { count } from '@/lib/text/words';
import { renderSnapshotHtml, notFoundHtml, type SnapshotPageOptions } from './html';
import { renderSnapshotMarkdown } from './markdown';
import { snapshotQuery, takeSnapshot } from './take-snapshot';

export type SharePreview = {
  title: string;
  contents: string[];
  namespaces: string[];
  /**
   * Anyone who may see one of these namespaces can open the link. They get only the part about their
   * namespace.
   */
  readers: string[];
  hasLogs: boolean;
  mayBePublic: boolean;
  /**
   * The reason why the caller cannot create a link, or null if they can. Downloading a file is allowed either
   * way.
   */
  refusal: string | null;
};

const HEADERS = {
  'content-type': 'text/html; charset=utf-8',

  'x-robots-tag': 'noindex',
};
const formatQuery = z.object({ format: z.enum(['html', 'markdown']).optional() });

function respond(
  report: SharedReport,
  format: 'html' | 'markdown' | undefined,
  origin: string,
  page: Omit<SnapshotPageOptions, 'origin'>,
): Response {
  if (!format)
    return new Response(renderSnapshotHtml(report, { ...page, origin: '' }), { headers: HEADERS });
  const name = `tagtrail-${report.title
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, 60)}-${report.takenAt.slice(0, 10)}`;
  const [text, extension] =
    format === 'html'
      ? [renderSnapshotHtml(report, { origin, hasDownloads: false }), 'html']
      : [renderSnapshotMarkdown(report), 'md'];
  return new Response(text, {
    headers: {
      ...HEADERS,
      'content-type': `text/${format}; charset=utf-8`,
      'content-disposition': `attachment; filename="${name}.${extension}"`,
    },
  });
}

export const sharedFile = read({
  name: 'link',
  path: '/share/{token}',
  input: formatQuery.extend({ token: z.string() }),
  run({ shares, server }, { token, format }): Response {
    const found = shares.open(token);
    if (!found) return new Response(notFoundHtml(), { status: 404, headers: HEADERS });
    return respond(found.report, format, server.origin, {
      hasDownloads: true,
      expiresAt: found.expiresAt,
    });
  },
});

export const snapshotFile = read({
  name: 'snapshot',
  input: snapshotQuery.and(formatQuery),
  run: (viewer, query): Response =>
    respond(plainReport(takeSnapshot(viewer, query).report), query.format, viewer.server.origin, {
      hasDownloads: false,
    }),
});

export const sharePreview = read({
  name: 'share',
  input: snapshotQuery,
  run(viewer, query): SharePreview {
    const { report, subjectNamespaces } = takeSnapshot(viewer, query);
    const { title, findings, timeline, charts, activity, captures, specs, namespaces } = report;
    const parts: [items: unknown[], noun: string, nouns?: string][] = [
      [findings, 'finding'],
      [timeline.entries, 'timeline entry', 'timeline entries'],
      [charts, 'chart'],
      [activity, 'action or note', 'actions and notes'],
      [captures.filter(({ stacks }) => stacks.length > 0), 'goroutine dump'],
      [captures.filter(({ log }) => log.length > 0), 'log'],
      [specs, 'spec'],
    ];
    return {
      title,
      contents: parts.flatMap(([{ length }, ...words]) =>
        length > 0 ? [count(length, ...words)] : [],
      ),
      namespaces,
      readers: subjectNamespaces,
      hasLogs: captures.length > 0,
      mayBePublic: viewer.server.publicLinks === true,
      refusal: viewer.caller.shareDenial,
    };
  },
});
