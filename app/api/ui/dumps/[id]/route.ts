import { asJson } from '@/app/request';
import { dumpFileView } from '@/lib/views/captures';

export async function GET(
  request: Request,
  { params }: { params: Promise<{ id: string }> },
): Promise<Response> {
  const { id } = await params;
  return asJson(request, (viewer) => {
    const { name, gzipped } = dumpFileView(viewer, id);
    return new Response(new Uint8Array(gzipped), {
      headers: {
        'content-type': 'text/plain; charset=utf-8',
        'content-encoding': 'gzip',
        'content-disposition': `attachment; filename="${name}"`,
        'cache-control': 'no-store',
      },
    });
  });
}
