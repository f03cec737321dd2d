import type { Case } from '../support/cases';

const NO_TAGS = {
  reason: 'DependencyNotReady',
  message: 'retrying in 30s error: no tags in database',
};

function failing(
  cause: string,
  severity: string,
  reason: string,
  message: string,
  says: string[] = [],
): Case {
  return {
    name: `${cause || 'an unknown error'} is ${severity}`,
    objects: (b) => [
      ...b.flux(),
      b.repository(),
      b.policy('web', { failure: { reason, message, stalled: reason === 'InvalidPolicy' } }),
    ],
    expected: [`${severity} policy-failing${cause && `/${cause}`} web`],
    says,
  };
}

export const policyFailingCases: Case[] = [
  failing(
    'no-matching-tag',
    'critical',
    'Failure',
    'unable to determine latest version from provided list',
    ['semver >=1.0.0', '1.1.0, 1.0.0'],
  ),
  failing('bad-extract', 'critical', 'Failure', "failed to parse invalid numeric value 'main'"),
  failing('no-tags', 'warning', NO_TAGS.reason, NO_TAGS.message, [
    'flux reconcile image repository web -n apps',
  ]),
  failing(
    'repository-missing',
    'critical',
    'DependencyNotReady',
    'failed to get the referred ImageRepository: referenced ImageRepository does not exist',
  ),
  failing(
    'access-denied',
    'critical',
    'AccessDenied',
    "access denied: 'other/web' can't be accessed due to missing ACL labels on 'accessFrom'",
  ),
  failing('invalid-spec', 'critical', 'InvalidPolicy', 'invalid policy: improper constraint'),
  failing('digest-failing', 'warning', 'Failed', 'failed fetching digest'),
  failing('', 'warning', 'Failed', 'something new'),
  {
    name: 'an empty database is info at first',
    objects: (b) => [
      ...b.flux(),
      b.repository(),
      b.policy('web', { failure: { ...NO_TAGS, ago: '1m' } }),
    ],
    expected: ['info policy-failing/no-tags web'],
  },
  {
    name: 'quiet while policies refill after a reflector restart',
    objects: (b) => [
      ...b.flux({}, { elected: '1m' }),
      b.repository(),
      b.policy('web', { failure: { ...NO_TAGS, ago: '1m' } }),
    ],
    expected: [],
  },
  {
    name: 'only the failing scan is reported, not the policy that has no tags because of it',
    objects: (b) => [
      ...b.flux(),
      b.repository('web', { failure: { reason: 'AuthenticationFailed', message: 'no secret' } }),
      b.policy('web', { failure: NO_TAGS }),
    ],
    expected: ['critical scan-failing/registry-auth web'],
  },
];
