import type { Case } from '../support/cases';
import type { Failure } from '../support/manifests';

const CLONE = "failed to checkout source: unable to clone 'ssh://git@git.example.com/config.git'";
const PUSH = 'failed to update source: failed to push to remote';
const OWN_PUSH_BRANCH = {
  git: { commit: { author: { email: 'flux@example.com' } }, push: { branch: 'updates' } },
};

function failing(
  cause: string,
  severity: string,
  failure: Partial<Failure> & { message: string },
  says: string[] = [],
  spec = {},
): Case {
  return {
    name: `${cause || 'an unknown error'} is ${severity}`,
    objects: (b) => [
      ...b.flux(),
      b.automation('web', { spec, failure: { reason: 'GitOperationFailed', ...failure } }),
    ],
    expected: [`${severity} automation-failing${cause && `/${cause}`} web`],
    says,
  };
}

export const automationFailingCases: Case[] = [
  failing('git-auth', 'critical', { message: `${CLONE}: authentication required` }, [
    'GitRepository apps/config has no spec.secretRef',
  ]),
  failing('invalid-file', 'critical', {
    reason: 'UpdateFailed',
    message: 'failed to apply policies: wrong node kind: expected ScalarNode but got MappingNode',
  }),
  failing('git-rate-limit', 'warning', {
    message: `${CLONE}: unexpected requesting status code: 429`,
  }),
  failing('git-storage', 'critical', { message: `${PUSH}: unpack error: index-pack failed` }),
  failing('git-protocol', 'critical', { message: `${CLONE}: invalid pkt-len found` }),
  failing('git-worktree', 'critical', { message: 'worktree contains unstaged changes' }),
  failing('refspec-duplicate', 'critical', { message: 'already up-to-date' }),
  failing('disk-full', 'critical', { message: `${CLONE}: write /tmp/a: no space left on device` }),
  failing(
    'push-branch-stale',
    'critical',
    {
      message:
        "failed to checkout source: could not checkout to branch 'updates': remove /tmp/a/b.yaml: no such file or directory",
    },
    ['cannot switch to its push branch'],
    OWN_PUSH_BRANCH,
  ),
  {
    ...failing(
      'git-ref-missing',
      'critical',
      { message: `${CLONE}: couldn't find remote ref "refs/heads/master"` },
      ['ignores spec.git.checkout.ref.name'],
      { git: { ...OWN_PUSH_BRANCH.git, checkout: { ref: { name: 'refs/heads/main' } } } },
    ),
    name: 'an old controller ignores checkout.ref.name',
  },
  failing('git-read-only', 'critical', {
    message: `${PUSH}: unknown error: ERROR: The key you are authenticating with has been marked as read only.`,
  }),
  failing(
    'git-branch-protected',
    'critical',
    { message: `${PUSH}: command error on refs/heads/main: protected branch hook declined` },
    ['branch main'],
  ),
  failing('git-push-race', 'warning', {
    message: `${PUSH}: non-fast-forward update: refs/heads/main`,
  }),
  failing('git-push-race', 'info', {
    message: `${PUSH}: non-fast-forward update: refs/heads/main`,
    ago: '20s',
  }),
  failing(
    'git-timeout',
    'warning',
    { message: `${CLONE}: context deadline exceeded`, ago: '20s' },
    ['within its 1m timeout'],
  ),
  failing('git-network', 'warning', {
    message: `${CLONE}: dial tcp 127.0.0.1:22: connect: connection timed out`,
  }),
  failing(
    'git-host-key',
    'critical',
    { message: `${CLONE}: ssh: handshake failed: knownhosts: key mismatch` },
    ['known_hosts'],
  ),
  failing('git-ref-missing', 'critical', {
    message: `${CLONE}: couldn't find remote ref "refs/heads/main"`,
  }),
  failing(
    'push-branch-unknown',
    'critical',
    {
      reason: 'SourceManagerFailed',
      message:
        'failed configuring source manager: push spec not provided, and cannot be inferred from .spec.git.checkout.ref or GitRepository .spec.ref',
    },
    ['Set spec.git.checkout.ref.branch', 'force-push'],
  ),
  failing(
    'push-branch-stale',
    'critical',
    { message: `${PUSH}: object not found` },
    ['branch updates has diverged from branch main'],
    OWN_PUSH_BRANCH,
  ),
  failing('source-missing', 'critical', {
    reason: 'GitRepositoryNotAvailable',
    message: 'referenced git repository is missing',
  }),
  failing(
    'path-missing',
    'critical',
    {
      reason: 'UpdateFailed',
      message:
        'failed to apply policies: walking path for files: lstat /tmp/apps-config1234567890/workloads: no such file or directory',
    },
    ['./workloads does not exist on branch main'],
    { update: { strategy: 'Setters', path: './workloads' } },
  ),
  failing(
    'template',
    'critical',
    {
      reason: 'RemovedTemplateField',
      message: "template uses removed '.Updated' field.",
      stalled: true,
    },
    ['.Changed'],
  ),
  failing('signing', 'critical', {
    message: 'could not find signing key secret \'gpg\': secrets "gpg" not found',
  }),
  failing('access-denied', 'critical', {
    reason: 'AccessDenied',
    message:
      "can't access 'GitRepository/other/config', cross-namespace references have been blocked",
    stalled: true,
  }),
  failing('invalid-spec', 'critical', {
    reason: 'InvalidPolicySelector',
    message: 'failed to parse policy selector',
    stalled: true,
  }),
  failing('', 'warning', { message: 'the moon is in the wrong phase' }, [
    'the moon is in the wrong phase',
  ]),
  {
    name: 'quiet after a push race that recovered',
    objects: (b) => [
      ...b.flux(),
      b.automation(),
      b.event(b.automation(), 'Warning', `${PUSH}: non-fast-forward update`, '10s'),
    ],
    expected: [],
  },
  {
    name: 'only suspended when it was failing before the suspension',
    objects: (b) => [
      ...b.flux(),
      b.automation('web', {
        spec: { suspend: true },
        failure: { reason: 'GitOperationFailed', message: 'authentication required' },
      }),
    ],
    expected: ['info suspended web'],
  },
];
