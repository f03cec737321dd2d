import { cookies, headers as requestHeaders } from 'next/headers';
import { notFound } from 'next/navigation';
import { FOCUS_COOKIE } from '@/components/shell/cookies';
import type { ChosenFocus } from '@/components/ui/live/focus';
import type { Credentials } from '@/lib/auth/access';
import { credentialsIn } from '@/lib/auth/cookies';
import type { Query } from '@/lib/features/operation';
import type { Outputs } from '@/lib/features/registry';
import { getBackend, QUERY_HEADER } from '@/lib/server/instance';
// How pages, server actions and routes reach the operations.

async function currentCredentials(): Promise<Credentials> {
  // This also keeps pages from being rendered at build time, when there is no backend.
  const headers = await requestHeaders();
  return credentialsIn(
    { authorization: headers.get('authorization'), cookie: headers.get('cookie') },
    getBackend().origin(),
  );
}

export async function rememberedFocus(): Promise<ChosenFocus> {
  const saved = new URLSearchParams((await cookies()).get(FOCUS_COOKIE)?.value);
  return { owner: saved.get('owner') ?? '', environment: saved.get('environment') ?? '' };
}

/** The owner and environment in the page's URL, if it names either. */
export async function readFilterInUrl(): Promise<Query> {
  const query = new URLSearchParams((await requestHeaders()).get(QUERY_HEADER) ?? '');
  const given = ['owner', 'environment'].filter((key) => query.has(key));
  return Object.fromEntries(given.map((key) => [key, query.getAll(key)]));
}

/** Runs an operation as the current caller. Anything that they may not see is a 404. */
export async function run<Name extends keyof Outputs>(
  name: Name,
  ...inputs: (object | Promise<object>)[]
): Promise<Outputs[Name]> {
  const credentials = await currentCredentials();
  const input = Object.assign({}, ...(await Promise.all(inputs))) as object;
  const focus = 'owner' in input || 'environment' in input ? {} : await rememberedFocus();
  return (await getBackend().run(credentials, name, { ...focus, ...input })) ?? notFound();
}

export async function answer(request: Request): Promise<Response> {
  const credentials = await currentCredentials();
  return getBackend().answer(credentials, request);
}

export type Props<Params = object> = { params: Promise<Params>; searchParams: Promise<Query> };
