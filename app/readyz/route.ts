import { asJson } from '@/app/request';
import { readinessView } from '@/lib/views/readiness';

export function GET(request: Request): Promise<Response> {
  return asJson(request, readinessView);
}
