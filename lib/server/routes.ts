import type { RequestCredentials } from '@/lib/auth/access';
import { MCP_PATH, STREAM_PATH } from '@/lib/auth/quotas';
import { notFound, ViewError } from '@/lib/auth/scope/view-error';
import { getCheck } from '@/lib/features/findings/check-report';
import { getReport } from '@/lib/features/findings/report';
import type { Operation, SearchParams } from '@/lib/features/operation';
import { OPERATIONS } from '@/lib/features/registry';
import type { Report } from '@/lib/model/finding';
import { openApiDocument } from './openapi';
import { readAsUser } from './read-as-user';
import { reportBody } from './report-body';
import type { Runtime } from './runtime';
import { changeStream } from './stream';

// Routes GET requests to the read operations.

const UNCACHED = { 'cache-control': 'no-store' };

const REPORTS: readonly Operation[] = [getReport, getCheck];

const INTERNAL_ERROR = {
  status: 500,
  code: 'internal',
  message: "An internal error occurred. See Tagtrail's log for details.",
};

function queryOf({ searchParams }: URL): SearchParams {
  return Object.fromEntries(
    [...searchParams.keys()].map((key) => {
      const values = searchParams.getAll(key);
      return [key, values.length === 1 ? values[0] : values];
    }),
  );
}

/** Returns the path parameters, or null if the path does not match the operation's route. */
function matchPathParameters(pathname: string, { path }: Operation): SearchParams | null {
  const [wanted, given] = [path?.split('/') ?? [], pathname.split('/').map(decodeURIComponent)];
  const isInput = (part: string): boolean => part.startsWith('{');
  if (
    wanted.length !== given.length ||
    !wanted.every((part, index) => isInput(part) || part === given[index])
  )
    return null;
  return Object.fromEntries(
    wanted.flatMap((part, index) => (isInput(part) ? [[part.slice(1, -1), given[index]]] : [])),
  );
}

async function runRoute(
  runtime: Runtime,
  credentials: RequestCredentials,
  url: URL,
): Promise<BodyInit | Response> {
  if (url.pathname === '/healthz') return JSON.stringify({ status: 'ok' });
  if (url.pathname === '/api/v1/openapi.json') return JSON.stringify(openApiDocument());

  for (const operation of OPERATIONS as readonly Operation[]) {
    const inputs = matchPathParameters(url.pathname, operation);
    if (!inputs) continue;
    const output = await readAsUser(runtime, credentials, operation, {
      ...queryOf(url),
      ...inputs,
    });
    if (output instanceof Response) return output;
    return REPORTS.includes(operation) ? reportBody(output as Report) : JSON.stringify(output);
  }
  throw notFound('There is no API route at this path.');
}

export async function handleReadRequest(
  runtime: Runtime,
  credentials: RequestCredentials,
  request: Request,
): Promise<Response> {
  const url = new URL(request.url);
  if (url.pathname === STREAM_PATH) return changeStream(runtime, credentials, request.signal);

  // The MCP code is loaded on first use, because most servers never receive an MCP request.
  if (url.pathname === MCP_PATH)
    return (await import('./mcp')).handleMcpRequest(
      runtime,
      await runtime.access.callerFor(credentials),
      request,
    );
  try {
    const output = await runRoute(runtime, credentials, url);
    if (output instanceof Response) {
      output.headers.set('cache-control', 'no-store');
      return output;
    }

    return new Response(output, {
      headers: { ...UNCACHED, 'content-type': 'application/json' },
    });
  } catch (error) {
    if (!(error instanceof ViewError))
      runtime.log.error({ err: error }, 'Could not handle a request');
    const { status, code, message } = error instanceof ViewError ? error : INTERNAL_ERROR;
    return Response.json({ error: { code, message } }, { status, headers: UNCACHED });
  }
}
