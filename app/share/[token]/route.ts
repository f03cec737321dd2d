import { asJson } from '@/app/request';
import { sharedFileView } from '@/lib/views/snapshot-files';

export async function GET(
  request: Request,
  { params }: { params: Promise<{ token: string }> },
): Promise<Response> {
  const { token } = await params;
  return asJson(request, (viewer, query) => sharedFileView(viewer, token, query));
}
