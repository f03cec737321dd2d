import { backend } from '@/app/backend';
import { asJson } from '@/app/request';

export async function GET(
  request: Request,
  { params }: { params: Promise<{ view: string }> },
): Promise<Response> {
  const { view } = await params;
  return asJson(request, (viewer, query) => backend.pageView(view, viewer, query));
}
