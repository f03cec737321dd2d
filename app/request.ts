// What every route and page does around its view.
import { notFound } from 'next/navigation';
import { connection } from 'next/server';
import { localCaller } from '@/lib/auth/caller';
import { getRuntime } from '@/lib/runtime/instance';
import { ViewError, type Query, type Viewer } from '@/lib/views/viewer';

export async function currentViewer(): Promise<Viewer> {
  // Nothing is rendered at build time, when there is no runtime.
  await connection();
  const runtime = getRuntime();
  return { runtime, caller: localCaller(runtime.clusters.map((cluster) => cluster.connection)) };
}

export async function forPage<View>(view: (viewer: Viewer) => View): Promise<View> {
  const viewer = await currentViewer();
  try {
    return view(viewer);
  } catch (error) {
    if (error instanceof ViewError && error.status === 404) notFound();
    throw error;
  }
}

function queryOf(request: Request): Query {
  const { searchParams } = new URL(request.url);
  return Object.fromEntries(
    [...searchParams.keys()].map((key) => {
      const values = searchParams.getAll(key);
      return [key, values.length === 1 ? values[0] : values];
    }),
  );
}

export async function asJson(
  request: Request,
  view: (viewer: Viewer, query: Query) => unknown,
): Promise<Response> {
  const viewer = await currentViewer();
  const headers = { 'cache-control': 'no-store' };
  try {
    const answer = await view(viewer, queryOf(request));
    return answer instanceof Response ? answer : Response.json(answer, { headers });
  } catch (error) {
    if (error instanceof ViewError) {
      return Response.json(
        { error: { code: error.code, message: error.message } },
        { status: error.status, headers },
      );
    }
    viewer.runtime.log.error({ err: error }, 'Could not answer a request');
    const message = 'Tagtrail could not answer. Its log has the reason.';
    return Response.json({ error: { code: 'internal', message } }, { status: 500, headers });
  }
}
