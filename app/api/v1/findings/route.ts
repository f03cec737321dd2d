import { backend } from '@/app/backend';
import { asJson } from '@/app/request';

export function GET(request: Request): Promise<Response> {
  return asJson(request, backend.reportView, { encode: backend.reportBody });
}
