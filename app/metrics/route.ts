import { backend } from '@/app/backend';
import { asJson } from '@/app/request';

export function GET(request: Request): Promise<Response> {
  return asJson(request, async (viewer) => {
    const { text, contentType } = await backend.ownMetricsView(viewer);
    return new Response(text, {
      headers: { 'content-type': contentType, 'cache-control': 'no-store' },
    });
  });
}
