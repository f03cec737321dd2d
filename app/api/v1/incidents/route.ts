import { asJson } from '@/app/request';
import { incidentsView } from '@/lib/views/incidents';

export function GET(request: Request): Promise<Response> {
  return asJson(request, incidentsView);
}
