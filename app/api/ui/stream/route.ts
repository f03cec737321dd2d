import { currentViewer } from '@/app/request';
import { changeStream } from '@/lib/views/stream';

export async function GET(request: Request): Promise<Response> {
  return new Response(changeStream(await currentViewer(), request.signal), {
    headers: {
      'content-type': 'text/event-stream',
      'cache-control': 'no-store, no-transform',
      'x-accel-buffering': 'no',
    },
  });
}
