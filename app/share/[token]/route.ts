import { backend } from '@/app/backend';
import { asJson } from '@/app/request';

export async function GET(
  request: Request,
  { params }: { params: Promise<{ token: string }> },
): Promise<Response> {
  const { token } = await params;
  return asJson(request, (viewer, query) => backend.sharedFileView(viewer, token, query));
}
