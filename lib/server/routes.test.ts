import { expect, it } from 'vitest';
import { slugOf } from '@/lib/model/slug';
import { NOW } from '@/tests/support/cases';
import { chain } from '@/tests/support/chain';
import { serveFixed } from '@/tests/support/fixed-cluster';
import { builderFor } from '@/tests/support/manifests';
import { handleReadRequest } from './routes';

const NAME = 'arn:aws:eks:eu-west-1:1:cluster/prod';

async function get(path: string) {
  const { runtime } = await serveFixed(
    { objects: chain(builderFor('2.8', () => NOW)) },
    { name: NAME, auth: 'local' },
  );
  const response = await handleReadRequest(
    runtime,
    { token: null, session: null },
    new Request(`http://localhost${path}`),
  );
  return {
    status: response.status,
    cache: response.headers.get('cache-control'),
    body: await response.json(),
  };
}

it("takes a cluster's name with a slash in it, or its slug, from a path", async () => {
  for (const cluster of [encodeURIComponent(NAME), slugOf(NAME)]) {
    const answer = await get(`/api/v1/clusters/${cluster}/apps/apps/web?namespace=ignored`);
    expect(answer).toMatchObject({
      status: 200,
      cache: 'no-store',
      body: { cluster: NAME, policy: 'web' },
    });
  }
});

it.each(['/api/v1/nothing', '/api/v1/apps/web', '/api/ui/suspend', '/api/ui/getReport'])(
  'has no route %s',
  async (path) => {
    expect(await get(path)).toMatchObject({ status: 404, body: { error: { code: 'not-found' } } });
  },
);

it('names an invalid parameter, and treats an empty parameter as omitted', async () => {
  expect((await get('/api/v1/apps?limit=many')).body.error).toEqual({
    code: 'bad-request',
    message: expect.stringContaining('Parameter "limit"'),
  });
  expect((await get('/api/v1/apps?limit=&behind=')).body.total).toBe(1);
});
