import { asJson } from '@/app/request';
import { openApiDocument } from '@/lib/views/openapi';

export function GET(request: Request): Promise<Response> {
  return asJson(request, openApiDocument);
}
