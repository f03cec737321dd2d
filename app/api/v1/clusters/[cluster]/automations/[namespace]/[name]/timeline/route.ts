import { asJson } from '@/app/request';
import { timelineView, type AutomationAddress } from '@/lib/views/timeline';

export async function GET(
  request: Request,
  { params }: { params: Promise<AutomationAddress> },
): Promise<Response> {
  const address = await params;
  return asJson(request, (viewer, query) => timelineView(viewer, address, query));
}
