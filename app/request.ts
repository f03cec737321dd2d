import { cookies, headers as requestHeaders } from 'next/headers';
import { notFound } from 'next/navigation';
import { FILTER_COOKIE } from '@/components/shell/cookies';
import type { ChosenFilter } from '@/components/ui/live/fleet-filter';
import type { RequestCredentials } from '@/lib/auth/access';
import { readCredentials } from '@/lib/auth/cookies';
import type { SearchParams } from '@/lib/features/operation';
import type { Outputs } from '@/lib/features/registry';
import { getBackend, QUERY_HEADER } from '@/lib/server/instance';
// Pages, server actions and routes call the backend through the functions in this file.

async function currentCredentials(): Promise<RequestCredentials> {
  // Reading the headers also stops Next.js from rendering pages at build time, when there is no backend.
  const headers = await requestHeaders();
  return readCredentials(
    { authorization: headers.get('authorization'), cookie: headers.get('cookie') },
    getBackend().origin(),
  );
}

export async function rememberedFilter(): Promise<ChosenFilter> {
  const saved = new URLSearchParams((await cookies()).get(FILTER_COOKIE)?.value);
  return { owner: saved.get('owner') ?? '', environment: saved.get('environment') ?? '' };
}

/** Returns the `owner` and `environment` query parameters of the page's URL, if there are any. */
export async function readFilterInUrl(): Promise<SearchParams> {
  const query = new URLSearchParams((await requestHeaders()).get(QUERY_HEADER) ?? '');
  const given = ['owner', 'environment'].filter((key) => query.has(key));
  return Object.fromEntries(given.map((key) => [key, query.getAll(key)]));
}

/** Runs an operation as the current user. Shows the 404 page if the user may not see the result. */
export async function runOperation<Name extends keyof Outputs>(
  name: Name,
  ...inputs: (object | Promise<object>)[]
): Promise<Outputs[Name]> {
  const credentials = await currentCredentials();
  const input = Object.assign({}, ...(await Promise.all(inputs))) as object;
  const fleetFilter = 'owner' in input || 'environment' in input ? {} : await rememberedFilter();
  return (await getBackend().run(credentials, name, { ...fleetFilter, ...input })) ?? notFound();
}

export async function handleRequest(request: Request): Promise<Response> {
  const credentials = await currentCredentials();
  return getBackend().answer(credentials, request);
}

export type Props<Params = object> = {
  params: Promise<Params>;
  searchParams: Promise<SearchParams>;
};
