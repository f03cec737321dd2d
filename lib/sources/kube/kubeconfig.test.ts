import { delimiter, join } from 'node:path';
import { expect, it } from 'vitest';
import { scratch } from '@/tests/support/scratch';
import { findTargets } from './kubeconfig';

const config = (name: string, user = 'token: abc') => `
current-context: ${name}
clusters: [{name: shared, cluster: {server: "https://127.0.0.1:1/${name}/"}}]
users: [{name: ${name}, user: {${user}}}]
contexts: [{name: ${name}, context: {cluster: shared, user: ${name}}}]
`;

function find(
  files: Record<string, string>,
  names: string[] = [],
  contexts: string[] = [],
  env = {},
) {
  const home = scratch(files);
  const KUBECONFIG = names.map((name) => join(home, name)).join(delimiter);
  return {
    home,
    targets: findTargets(
      { contexts },
      { NODE_ENV: 'test', HOME: home, KUBECONFIG, ...env },
      join(home, 'account'),
    ),
  };
}

it('merges the files of KUBECONFIG, the first definition winning and missing files ignored', () => {
  const files = { a: config('one'), b: config('two') };
  expect(find(files, ['gone', 'a', 'b']).targets).toMatchObject([{ name: 'one' }]);
  expect(find(files, ['a', 'b'], ['two']).targets).toMatchObject([
    { name: 'two', userName: 'two', cluster: { server: 'https://127.0.0.1:1/one' } },
  ]);
});

it('resolves paths from the file that holds them', () => {
  const { home, targets } = find(
    { 'sub/a': config('one', 'tokenFile: token, exec: {command: ./plugin}'), 'sub/token': 'abc' },
    ['sub/a'],
  );
  expect(targets[0]!.user).toMatchObject({
    tokenFile: join(home, 'sub/token'),
    exec: { command: join(home, 'sub/plugin') },
  });
});

it('prefers the default kubeconfig to the in-cluster account', () => {
  const inCluster = { KUBERNETES_SERVICE_HOST: '::1', KUBERNETES_SERVICE_PORT: '1' };
  const account = { 'account/token': 'abc' };
  expect(find(account, [], [], inCluster).targets).toMatchObject([
    { name: 'in-cluster', cluster: { server: 'https://[::1]:1' } },
  ]);
  expect(
    find({ ...account, '.kube/config': config('one') }, [], [], inCluster).targets,
  ).toMatchObject([{ name: 'one' }]);
});

it('finds nothing with no kubeconfig, or the empty one that tools leave behind', () => {
  expect(find({}).targets).toEqual([]);
  expect(
    find({ '.kube/config': 'apiVersion: v1\nkind: Config\ncontexts: null\n' }).targets,
  ).toEqual([]);
});

it.each([
  ['is not YAML', 'users: [s3cret\nx: {', /Cannot read the kubeconfig .*line \d/],
  ['is plain text', 'hello', /is not a kubeconfig/],
  ['is some other YAML', 'replicas: 3', /is not a kubeconfig/],
  ['has the wrong shape', 'clusters: 3', /is not a kubeconfig: clusters/],
  [
    'has no current context',
    config('one').replace('current-context: one', ''),
    /Pass --context with one of: one/,
  ],
  [
    'names a context that it lacks',
    config('one').replace('context: one', 'context: two'),
    /no context "two". It has one/,
  ],
  ['names a user that it lacks', config('one').replace('user: one', 'user: two'), /no user "two"/],
  ['has no server', config('one').replace(/server: "[^"]*"/, ''), /no valid server/],
  [
    'refers to a missing file',
    config('one', 'client-key: gone.key'),
    /gone.key, which does not exist/,
  ],
])('throws when the kubeconfig %s', (_, content, message) => {
  expect(() => find({ '.kube/config': content })).toThrow(message);
  expect(() => find({ '.kube/config': content })).not.toThrow(/s3cret/);
});

it('throws when the requested kubeconfig or context does not exist', () => {
  expect(() => find({}, ['typo'])).toThrow(/typo does not exist/);
  expect(() => find({}, [], ['prod'])).toThrow(/no kubeconfig, so context prod cannot be found/);
});
