import { asJson } from '@/app/request';
import { automationsView } from '@/lib/views/automation-list';

export function GET(request: Request): Promise<Response> {
  return asJson(request, automationsView);
}
