import { asJson } from '@/app/request';
import { auditView } from '@/lib/views/audit';

export function GET(request: Request): Promise<Response> {
  return asJson(request, auditView);
}
