import { asJson } from '@/app/request';
import { appsView } from '@/lib/views/app-list';

export function GET(request: Request): Promise<Response> {
  return asJson(request, appsView);
}
