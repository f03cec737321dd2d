import { asJson } from '@/app/request';
import { ownMetricsView } from '@/lib/views/own-metrics';

export function GET(request: Request): Promise<Response> {
  return asJson(request, async (viewer) => {
    const { text, contentType } = await ownMetricsView(viewer);
    return new Response(text, {
      headers: { 'content-type': contentType, 'cache-control': 'no-store' },
    });
  });
}
