// A large cluster's report is megabytes, nearly all of it as it was a moment ago, so its pieces are kept.
import { constants, crc32, deflateRawSync } from 'node:zlib';
import type { Finding, Report } from '@/lib/rules/finding';

type Piece = { plain: Buffer; deflated?: Buffer };

const GZIP_HEADER = Buffer.from([0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff]);
const LAST_BLOCK = deflateRawSync('');

/** By their last finding. */
const kept = new WeakMap<Finding, Piece & { findings: Finding[] }>();

function pieceOf(findings: Finding[], last: Finding): Piece {
  const known = kept.get(last);
  if (
    known?.findings.length === findings.length &&
    known.findings.every((each, index) => each === findings[index])
  )
    return known;
  const piece = { findings, plain: Buffer.from(JSON.stringify(findings).slice(1, -1)) };
  kept.set(last, piece);
  return piece;
}

function piecesOf({ at, atSource, findings, blindSpots }: Report): Piece[] {
  const pieces: Piece[] = [
    { plain: Buffer.from(`${JSON.stringify({ at, atSource }).slice(0, -1)},"findings":[`) },
  ];
  const comma = { plain: Buffer.from(',') };
  let start = 0;
  findings.forEach((finding, index) => {
    // Cutting by id, which is a hash, leaves the other pieces alone when a finding comes or goes.
    if (!finding.id.endsWith('00') && index < findings.length - 1) return;
    if (start > 0) pieces.push(comma);
    pieces.push(pieceOf(findings.slice(start, index + 1), finding));
    start = index + 1;
  });
  return [...pieces, { plain: Buffer.from(`],"blindSpots":${JSON.stringify(blindSpots)}}`) }];
}

/** Deflate blocks that end on a byte can follow one another in one gzip stream. */
function gzipped(pieces: Piece[]): Buffer {
  const blocks = pieces.map((piece) => {
    // A copy, since zlib's own buffer is larger than what it holds.
    piece.deflated ??= Buffer.from(
      deflateRawSync(piece.plain, { finishFlush: constants.Z_SYNC_FLUSH }),
    );
    return piece.deflated;
  });
  const trailer = Buffer.alloc(8);
  trailer.writeUInt32LE(
    pieces.reduce((sum, { plain }) => crc32(plain, sum), 0),
    0,
  );
  trailer.writeUInt32LE(
    pieces.reduce((sum, { plain }) => sum + plain.length, 0),
    4,
  );
  return Buffer.concat([GZIP_HEADER, ...blocks, LAST_BLOCK, trailer]);
}

export function reportResponse(report: Report, acceptEncoding: string | null): Response {
  const pieces = piecesOf(report);
  const isGzip = /(^|,)\s*gzip\s*(;\s*q=(1|0?\.0*[1-9])[\d.]*\s*)?(,|$)/i.test(
    acceptEncoding ?? '',
  );
  const body = new ReadableStream<Uint8Array>({
    start(controller) {
      for (const part of isGzip ? [gzipped(pieces)] : pieces.map(({ plain }) => plain))
        controller.enqueue(part);
      controller.close();
    },
  });
  return new Response(body, {
    headers: {
      'content-type': 'application/json',
      'cache-control': 'no-store',
      vary: 'accept-encoding',
      ...(isGzip && { 'content-encoding': 'gzip' }),
    },
  });
}
