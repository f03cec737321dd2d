import { z } from 'zod';
import {
  countSignatures,
  type GoroutineGroup,
  type MatchedSignature,
} from '@/lib/analysis/goroutines/groups';
import { SIGNATURES } from '@/lib/analysis/goroutines/signatures';
import { notFound } from '@/lib/auth/scope/view-error';
import { read } from '@/lib/features/operation';
import { capturePath, pathOf } from '@/lib/features/paths';
import { slugOf } from '@/lib/model/slug';
import type { LogLine } from '@/lib/sources/logs/log-line';
import type { Capture } from '@/lib/store/capture-store';
import { formatTime } from '@/lib/text/time';

export type CaptureRow = Pick<Capture, 'id' | 'pod' | 'actor' | 'occasion' | 'summary'> & {
  at: string;
  href: string;
};

export type CapturePage = CaptureRow & {
  controller: { namespace: string; name: string; href: string };
  total: number | null;
  signatures: (MatchedSignature & { title: string; explanation: string })[];
  groups: GoroutineGroup[];
  log: LogLine[];
  problems: string[];
};

export function toCaptureRow({ id, at, pod, actor, occasion, summary }: Capture): CaptureRow {
  return { id, at: formatTime(at), pod, actor, occasion, summary, href: capturePath(id) };
}

/** An id that is not a number becomes -1, which matches no capture. */
const idQuery = z.object({
  id: z
    .string()
    .regex(/^\d{1,15}$/)
    .transform(Number)
    .catch(-1),
});

export const capturePage = read({
  name: 'savedCapture',
  input: idQuery,
  run({ captures }, { id }): CapturePage {
    const capture = captures.open(id);
    const { cluster, namespace, name, goroutines, log, problems } = capture;
    return {
      ...toCaptureRow(capture),
      controller: {
        namespace,
        name,
        href: pathOf(slugOf(cluster), { kind: 'Deployment', namespace, name }),
      },
      total: goroutines?.total ?? null,
      signatures: (goroutines ? countSignatures(goroutines) : []).map((each) => ({
        ...each,
        ...SIGNATURES[each.signature],
      })),
      groups: goroutines?.groups ?? [],
      log,
      problems,
    };
  },
});

/** Serves the saved goroutine dump as a text file, in the controller's original format. */
export const dumpFile = read({
  name: 'dump',
  path: '/api/ui/dumps/{id}',
  input: idQuery,
  run({ captures }, { id }): Response {
    const { pod, gzippedDump } = captures.open(id);
    const gzipped = gzippedDump();
    if (!gzipped) throw notFound('This capture has no goroutine dump.');
    // The dump is stored gzipped. Decompress it here, or Next.js would gzip it a second time.
    const text = new Blob([new Uint8Array(gzipped)])
      .stream()
      .pipeThrough(new DecompressionStream('gzip'));
    return new Response(text, {
      headers: {
        'content-type': 'text/plain; charset=utf-8',
        'content-disposition': `attachment; filename="${pod}-goroutines.txt"`,
      },
    });
  },
});
