import { backend } from '@/app/backend';
import { asJson } from '@/app/request';
import { NOBODY } from '@/lib/auth/caller';

export function GET(request: Request): Promise<Response> {
  return asJson(request, backend.readinessView, { caller: NOBODY });
}
