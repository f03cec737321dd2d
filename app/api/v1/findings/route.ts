import { asJson } from '@/app/request';
import { reportView } from '@/lib/views/report';

export function GET(request: Request): Promise<Response> {
  return asJson(request, reportView);
}
