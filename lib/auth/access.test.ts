import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { HOUR, SECOND } from '@/lib/text/time';
import { Access } from './access';
import { NOBODY } from './caller';
import { readCookie, serializeCookie } from './cookies';
import { userFromClaims, type OidcSettings } from './oidc';
import { permissionToPatch } from './permissions';
import { safeRedirectPath } from './sign-in-routes';

type Review = {
  kind: string;
  spec: {
    token?: string;
    resourceAttributes?: { verb: string; resource: string; namespace?: string };
  };
};

/**
 * A fake cluster that records each review. Each `granted` entry is `verb resource namespace`, where * means
 * every namespace.
 */
function clusterWith(name: string, ...granted: string[]) {
  const cluster = {
    name,
    userName: 'tagtrail',
    namespaces: () => ['a', 'b'],
    allowed: new Set(granted),
    asked: [] as string[],
    tokens: new Set(['good']),
    fault: null as 'error' | 'silence' | null,
    api: {
      async create(_resource: unknown, _namespace: unknown, body: object) {
        const { token, resourceAttributes: wanted } = (body as Review).spec;
        const question = wanted
          ? `${wanted.verb} ${wanted.resource.slice(5, 8)} ${wanted.namespace ?? '*'}`
          : 'token';
        cluster.asked.push(question);
        if (cluster.fault)
          await new Promise((_, reject) => cluster.fault === 'error' && reject(new Error('down')));
        return {
          status: {
            allowed: cluster.allowed.has(question),
            authenticated: cluster.tokens.has(token!),
            user: { username: 'ada' },
          },
        };
      },
    },
  };
  return cluster;
}

const WITH_TOKEN = { token: 'good', session: null };
const IN_A = permissionToPatch({ kind: 'ImagePolicy', namespace: 'a', name: 'web' });
const signedIn = (access: Access) => ({
  token: null,
  session: access.startSession({ user: { name: 'ada', groups: [] } }, HOUR),
});

beforeEach(() => vi.useFakeTimers({ toFake: ['Date'] }));
afterEach(() => vi.useRealTimers());

describe('the namespaces that a caller may see', () => {
  it('need no check of each namespace if the caller has cluster-wide access', async () => {
    const cluster = clusterWith('one', 'list upd *');
    const caller = await new Access('token', [cluster]).callerFor(WITH_TOKEN);
    expect([caller.sees('one', 'anywhere'), cluster.asked]).toEqual([
      true,
      ['token', 'list upd *'],
    ]);
  });

  it('are those where they may list automations, policies or input providers, cached for a minute', async () => {
    const cluster = clusterWith('one', 'list pol a');
    const access = new Access('token', [cluster]);
    const seen = async () => {
      const caller = await access.callerFor(WITH_TOKEN);
      return ['a', 'b', null].filter((namespace) => caller.sees('one', namespace));
    };
    expect(await Promise.all([seen(), seen()])).toEqual(Array(2).fill(['a', null]));
    expect(cluster.asked).toEqual([
      'token',
      'list upd *',
      'list pol *',
      expect.stringMatching(/\*$/),
      'list upd a',
      'list upd b',
      'list pol a',
      'list pol b',
      expect.stringMatching(/ b$/),
    ]);
    cluster.allowed.clear();
    vi.advanceTimersByTime(40 * SECOND);
    expect([await seen(), cluster.asked.length]).toEqual([['a', null], 9]);
    vi.advanceTimersByTime(20 * SECOND);
    expect(await seen()).toEqual([]);
  });

  it('exclude a cluster whose access reviews fail, without affecting other clusters', async () => {
    const [broken, well] = [clusterWith('broken', 'list upd *'), clusterWith('well', 'list upd *')];
    broken.fault = 'error';
    const access = new Access('oidc', [broken, well]);
    const session = signedIn(access);
    const caller = await access.callerFor(session);
    expect([
      caller.sees('broken', 'a'),
      caller.accessCheckErrorOn('broken'),
      caller.sees('well', 'a'),
    ]).toEqual([false, 'the access review failed', true]);
    expect(await caller.explainDenialNow('broken', IN_A)).toContain('could not be checked');
    broken.fault = null;
    vi.advanceTimersByTime(5 * SECOND);
    expect((await access.callerFor(session)).sees('broken', 'a')).toBe(true);
  });

  it('are returned without waiting for a cluster that does not respond', async () => {
    vi.useRealTimers();
    const [silent, well] = [clusterWith('silent', 'list upd *'), clusterWith('well', 'list upd *')];
    silent.fault = 'silence';
    const access = new Access('oidc', [silent, well]);
    const caller = await access.callerFor(signedIn(access));
    expect([caller.accessCheckErrorOn('silent'), caller.sees('well', 'a')]).toEqual([
      'the cluster is not responding',
      true,
    ]);
  });

  it('are limited to the first cluster when the caller uses a token', async () => {
    const clusters = ['one', 'two'].map((name) => clusterWith(name, 'list upd *', 'patch pol a'));
    const caller = await new Access('oidc', clusters).callerFor(WITH_TOKEN);
    expect([
      caller.sees('two', null),
      await caller.explainDenialNow('two', IN_A),
      clusters[1]!.asked,
    ]).toEqual([false, expect.any(String), []]);
  });
});

it('checks the permission for every write, even if an earlier answer is cached', async () => {
  const cluster = clusterWith('one', 'list upd *', 'patch pol a');
  const caller = await new Access('token', [cluster]).callerFor(WITH_TOKEN);
  do caller.explainDenial('one', IN_A);
  while (await caller.checkPendingPermissions());
  expect([caller.explainDenial('one', IN_A), await caller.explainDenialNow('one', IN_A)]).toEqual([
    null,
    null,
  ]);
  cluster.allowed.delete('patch pol a');
  expect(await caller.explainDenialNow('one', IN_A)).toBe(
    'You do not have permission to patch imagepolicies in namespace a.',
  );
});

it('ends a session when it expires, at sign-out, and within a minute of its token being revoked', async () => {
  const cluster = clusterWith('one');
  const access = new Access('oidc', [cluster]);
  const [kept, ended, pasted] = [
    signedIn(access),
    signedIn(access),
    { token: null, session: access.startSession({ token: 'good' }, HOUR) },
  ];
  const names = () =>
    Promise.all(
      [kept, ended, pasted].map(async (each) => (await access.callerFor(each)).signedInAs),
    );
  expect(await names()).toEqual(['ada', 'ada', 'ada']);
  access.endSession(ended.session);
  cluster.tokens.clear();
  vi.advanceTimersByTime(60 * SECOND);
  expect(await names()).toEqual(['ada', null, null]);
  vi.advanceTimersByTime(HOUR);
  expect(await access.callerFor(kept)).toBe(NOBODY);
});

describe('the user of an OIDC sign-in', () => {
  const settings = {
    usernameClaim: 'email',
    usernamePrefix: '',
    groupsClaim: 'roles',
    groupsPrefix: '',
  } as OidcSettings;

  it('has the configured claims and prefixes, and no system: group except system:authenticated', () => {
    const claims = { email: 'ada@example.com', roles: ['ops', 'system:masters', 7] };
    expect(userFromClaims(claims, settings)).toEqual({
      name: 'ada@example.com',
      groups: ['ops', 'system:authenticated'],
    });
    expect(
      userFromClaims(
        { ...claims, roles: 'ops' },
        { ...settings, usernamePrefix: 'u:', groupsPrefix: 'g:' },
      ),
    ).toEqual({ name: 'u:ada@example.com', groups: ['g:ops', 'system:authenticated'] });
  });

  it.each([
    [{ email: 'system:admin' }, {}, 'reserved'],
    [{ email: 'tem:admin' }, { usernamePrefix: 'sys' }, 'reserved'],
    [{ email: 'ada@example.com', email_verified: false }, {}, 'not verified'],
    [{ sub: 'ada' }, {}, 'did not send the "email" claim'],
  ])('is refused for %j', (claims, more, message) => {
    expect(() => userFromClaims(claims, { ...settings, ...more })).toThrow(message);
  });
});

it.each([
  '//example.com',
  '/\\example.com',
  'https://example.com',
  '/\t/example.com',
  '/auth/sign-out',
  '',
])('does not redirect to %j after sign-in', (next) => {
  expect([safeRedirectPath(next), safeRedirectPath('/apps?q=a%20b')]).toEqual([
    '/',
    '/apps?q=a%20b',
  ]);
});

it('hides the cookie from scripts, other sites and, over https, other hosts', () => {
  expect(serializeCookie('name', 'value', HOUR, true)).toBe(
    '__Host-name=value; Max-Age=3600; Path=/; HttpOnly; Secure; SameSite=Lax',
  );
  expect([
    readCookie('name=planted', 'name', true),
    readCookie('name=planted; __Host-name=own', 'name', false),
  ]).toEqual([null, 'own']);
});
