import { asJson } from '@/app/request';
import { traceView, type AppAddress } from '@/lib/views/app';

export async function GET(
  request: Request,
  { params }: { params: Promise<AppAddress> },
): Promise<Response> {
  const address = await params;
  return asJson(request, (viewer, query) => traceView(viewer, address, query));
}
