import { asJson } from '@/app/request';
import { pageView } from '@/lib/views/page-views';

export async function GET(
  request: Request,
  { params }: { params: Promise<{ view: string }> },
): Promise<Response> {
  const { view } = await params;
  return asJson(request, (viewer, query) => pageView(view, viewer, query));
}
