// A large cluster's report is megabytes and changes little between requests, so its JSON is cached in chunks.
import type { Finding, Report } from '@/lib/model/finding';

/** The cached chunks, keyed by their last finding. */
const cachedChunks = new WeakMap<Finding, { findings: Finding[]; bytes: Buffer }>();

function serializeChunk(findings: Finding[], last: Finding): Buffer {
  const known = cachedChunks.get(last);
  if (
    known?.findings.length === findings.length &&
    known.findings.every((each, index) => each === findings[index])
  )
    return known.bytes;
  const bytes = Buffer.from(JSON.stringify(findings).slice(1, -1));
  cachedChunks.set(last, { findings, bytes });
  return bytes;
}

function* serializeReport({ findings, blindSpots, ...head }: Report): Generator<Buffer> {
  yield Buffer.from(`${JSON.stringify(head).slice(0, -1)},"findings":[`);
  let start = 0;
  for (const [index, finding] of findings.entries()) {
    // A chunk ends at each finding whose id (a hash) ends in 00, so adding or removing a finding changes only
    // one chunk.
    if (!finding.id.endsWith('00') && index < findings.length - 1) continue;
    if (start > 0) yield Buffer.from(',');
    yield serializeChunk(findings.slice(start, index + 1), finding);
    start = index + 1;
  }
  yield Buffer.from(`],"blindSpots":${JSON.stringify(blindSpots)}}`);
}

export function reportBody(report: Report): ReadableStream<Uint8Array> {
  const pieces = serializeReport(report);
  return new ReadableStream({
    pull(controller) {
      const piece = pieces.next();
      if (piece.done) controller.close();
      else controller.enqueue(piece.value);
    },
  });
}
