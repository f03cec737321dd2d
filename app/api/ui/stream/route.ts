import { backend } from '@/app/backend';
import { currentCredentials, currentViewer } from '@/app/request';

export async function GET(request: Request): Promise<Response> {
  const stream = backend.changeStream(
    await currentViewer(),
    await currentCredentials(),
    request.signal,
  );
  return new Response(stream, {
    headers: {
      'content-type': 'text/event-stream',
      'cache-control': 'no-store, no-transform',
      'x-accel-buffering': 'no',
    },
  });
}
