import { renderMarkdown } from '@/lib/features/documents/markdown';
import { formatUtcTime, type SharedReport } from '@/lib/store/shared-report';
import { buildSnapshotBlocks } from './snapshot-blocks';

export function renderSnapshotMarkdown(report: SharedReport): string {
  const { takenAt, takenBy, isDemo } = report;
  const credit = `Snapshot taken ${formatUtcTime(takenAt)} by ${takenBy}, with Tagtrail${isDemo ? '’s demo' : ''}.`;
  return renderMarkdown([
    ...buildSnapshotBlocks(report),
    {
      type: 'section',
      title: 'About this snapshot',
      blocks: [{ type: 'paragraph', text: credit }],
    },
  ]);
}
