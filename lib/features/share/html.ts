// The HTML page of a snapshot, which is used both for a shared link and for the downloadable file.
import { renderHtml } from '@/lib/features/documents/html';
import { formatUtcTime, type SharedReport } from '@/lib/store/shared-report';
import { markup, type Markup } from '@/lib/text/markup';
import { buildSnapshotBlocks } from './snapshot-blocks';

/** `origin` is the server's address. A downloaded file needs it to link back to the live page. */
export type SnapshotPageOptions = { origin: string; hasDownloads: boolean; expiresAt?: number };

function renderToolbar(
  { takenAt, takenBy, isDemo, livePath }: SharedReport,
  { origin, hasDownloads, expiresAt }: SnapshotPageOptions,
): Markup {
  const demoBadge = isDemo && markup`<span class="pill">Demo</span>`;
  const expiry = expiresAt ? ` Expires ${formatUtcTime(expiresAt).slice(0, 10)}.` : '';
  const downloads =
    hasDownloads &&
    markup`<a href="?format=html">HTML file</a><a href="?format=markdown">Markdown</a>`;
  return markup`${demoBadge}<span>Snapshot taken ${formatUtcTime(takenAt)} by ${takenBy}.${expiry}</span>
<nav>${downloads}<a href="${origin}${livePath}">Open the live view</a></nav>`;
}

export function renderSnapshotHtml(report: SharedReport, options: SnapshotPageOptions): string {
  return renderHtml({
    title: report.title,
    description: report.summary,
    toolbar: renderToolbar(report, options),
    blocks: buildSnapshotBlocks(report),
  });
}

/** Renders a page that shows only a title and a message, such as an error. */
export function noticeHtml(title: string, text: string): string {
  return renderHtml({
    title,
    description: text,
    blocks: [{ type: 'title', text: title, summary: text }],
  });
}

export function notFoundHtml(): string {
  return noticeHtml(
    'This link cannot be opened',
    'The link may be mistyped, expired or revoked, or you may not have permission to see what it shows.',
  );
}
