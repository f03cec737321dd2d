import { asJson } from '@/app/request';
import { NOBODY } from '@/lib/auth/caller';
import { readinessView } from '@/lib/views/readiness';

export function GET(request: Request): Promise<Response> {
  return asJson(request, readinessView, NOBODY);
}
