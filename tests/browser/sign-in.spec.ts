// Tests signing in through a real OpenID provider, with permissions from a real Kubernetes API server.
import type { Page } from '@playwright/test';
import { TOKENS } from '../lab/api-server';
import { Cluster, onFlux } from '../lab/cluster';
import { CLIENT, startProvider } from '../lab/oidc';
import { freePort } from '../lab/processes';
import { Served } from '../lab/tagtrail';
import { expect, test } from './fixtures';

const FOREIGN = '/clusters/lab/automations/other/ledger';

let cluster: Cluster;
let served: Served;
let provider: Awaited<ReturnType<typeof startProvider>>;

test.beforeAll(async () => {
  cluster = await Cluster.start('2.4');
  const b = cluster.build;
  await cluster.installFlux();
  await cluster.create(
    b.automation('web', { interval: '1h' }),
    b.automation('ledger', { namespace: 'other', ran: '11h' }),
  );
  await cluster.grant({ kind: 'Group', name: 'platform' }, null, onFlux(['list', 'patch']));
  await cluster.grant({ kind: 'User', name: 'oidc:tenant' }, 'apps', onFlux(['list']));
  const port = String(await freePort());
  const baseUrl = `http://127.0.0.1:${port}`;
  provider = await startProvider(baseUrl, { admin: ['platform'], tenant: ['system:masters'] });
  served = await Served.start(
    ...[
      '--kubeconfig',
      cluster.server.kubeconfig(),
      '--port',
      port,
      '--base-url',
      baseUrl,
      '--auth',
      'oidc',
    ],
    ...[
      '--oidc-issuer-url',
      provider.issuer,
      '--oidc-client-id',
      CLIENT.id,
      '--oidc-client-secret',
      CLIENT.secret,
    ],
    ...['--oidc-scope', 'groups', '--oidc-groups-prefix', '-'],
  );
});
test.afterAll(() => Promise.all([served?.stop(), provider?.stop(), cluster?.server.stop()]));

async function signIn(page: Page, path: string, login: string) {
  await page.goto(served.url + path);
  await page.getByRole('link', { name: 'Sign in' }).click();
  await page.getByPlaceholder('Enter any login').fill(login);
  await page.getByPlaceholder('and password').fill('anything');
  await page.getByRole('button', { name: 'Sign-in' }).click();
  await Promise.all([
    page.waitForResponse('**/api/ui/stream'),
    page.getByRole('button', { name: 'Continue' }).click(),
  ]);
}

test('an admin lands where they were going, acts under their own name, and signs out', async ({
  page,
  context,
}) => {
  await signIn(page, `${FOREIGN}?range=6h`, 'admin');
  await expect(page).toHaveURL(`${served.url}${FOREIGN}?range=6h`);
  expect((await context.cookies()).filter(({ name }) => name.startsWith('tagtrail'))).toMatchObject(
    [{ name: 'tagtrail-session', httpOnly: true, sameSite: 'Lax' }],
  );
  await page.getByRole('button', { name: 'Reconcile', exact: true }).click();
  await expect(page.getByText('oidc:admin asked to reconcile').first()).toBeVisible();

  await page.getByRole('button', { name: 'Signed in as oidc:admin' }).click();
  await page.getByRole('button', { name: 'Sign out' }).click();
  await expect(page.getByRole('heading', { name: 'Sign in to Tagtrail' })).toBeVisible();
  expect((await page.request.get(`${served.url}/api/v1/findings`)).status()).toBe(401);
});

test('a tenant sees only their own namespace, whatever group they claim, until their session ends', async ({
  page,
}) => {
  await signIn(page, '/', 'tenant');
  await expect(page.getByText('1 automation and 0 apps')).toBeVisible();
  await expect(page.getByText('ledger')).toHaveCount(0);
  expect((await page.request.get(served.url + FOREIGN)).status()).toBe(404);
  await page.getByRole('link', { name: 'apps/web' }).click();
  await expect(page.getByRole('button', { name: 'Suspend', exact: true })).toBeDisabled();
  await expect(
    page.getByRole('paragraph').filter({
      hasText: 'You do not have permission to patch imageupdateautomations in namespace apps.',
    }),
  ).toBeVisible();
  await page.getByRole('button', { name: 'Suspend', exact: true }).focus();
  await expect(page.getByRole('tooltip')).toContainText('You do not have permission to patch');

  await page.request.post(`${served.url}/auth/sign-out`);
  await expect(page.getByRole('alert')).toContainText('Your session has ended');
});

test('--oidc-scope adds to the default scopes, and sign-in works when the user info endpoint fails', async ({
  page,
}) => {
  provider.failures.userInfo = true;
  await signIn(page, '/', 'tenant');
  provider.failures.userInfo = false;
  await expect(page.getByText('1 automation and 0 apps')).toBeVisible();
  expect(provider.scopes.at(-1)).toBe('openid profile email groups');
});

test('rejects a callback that this browser did not start, and accepts a Kubernetes token', async ({
  page,
}) => {
  expect((await page.request.get(`${served.url}/auth/callback?code=a&state=b`)).status()).toBe(400);
  await page.goto(served.url);
  await page.getByText('Use a token instead').click();
  await page.getByLabel('Kubernetes token').fill(TOKENS.admin);
  await page.getByRole('button', { name: 'Sign in with the token' }).click();
  await expect(page.getByText('2 automations and 0 apps')).toBeVisible();
});
