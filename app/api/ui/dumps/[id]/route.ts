import { backend } from '@/app/backend';
import { asJson } from '@/app/request';

export async function GET(
  request: Request,
  { params }: { params: Promise<{ id: string }> },
): Promise<Response> {
  const { id } = await params;
  return asJson(request, (viewer) => {
    const { name, gzipped } = backend.dumpFileView(viewer, id);
    // Next would compress it a second time.
    const text = new Blob([new Uint8Array(gzipped)])
      .stream()
      .pipeThrough(new DecompressionStream('gzip'));
    return new Response(text, {
      headers: {
        'content-type': 'text/plain; charset=utf-8',

        'content-disposition': `attachment; filename="${name}"`,
        'cache-control': 'no-store',
      },
    });
  });
}
