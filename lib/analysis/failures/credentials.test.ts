import { expect, it } from 'vitest';
import { NOW, reportOn } from '@/tests/support/cases';
import { builderFor, type Manifest } from '@/tests/support/manifests';

const b = builderFor('2.8', () => NOW);
const ECR = '111122223333.dkr.ecr.eu-west-1.amazonaws.com/web';
const SECRET = { secretRef: { name: 'login' } };
const DENIED =
  'scan failed: GET https://host/v2/web/tags/list: unexpected status code 401 Unauthorized';
const OPTIONS = 'failed to configure authentication options:';

function adviceOn(...objects: Manifest[]) {
  const { summary, fix } = reportOn([...b.flux(), ...objects]).findings.find(({ code }) =>
    code.endsWith('-failing'),
  )!;
  return `${summary} ${fix.text} ${JSON.stringify(fix.patch)}`;
}

it.each<[string, object, string, string]>([
  ['no credentials', {}, DENIED, 'has no credentials'],
  ['a Secret that has gone stale', SECRET, DENIED, 'Renew the credentials in Secret login'],
  [
    'a Secret that does not exist',
    SECRET,
    `${OPTIONS} secrets "login" not found`,
    'Secret login does not exist',
  ],
  [
    'a Secret for another host',
    SECRET,
    `${OPTIONS} auth for "host" not found in secret apps/login`,
    'an entry for exactly',
  ],
  ['ECR with no provider', { image: ECR }, DENIED, '{"provider":"aws"}'],
  ['an ECR token in a Secret', { image: ECR, ...SECRET }, DENIED, 'lasts 12 hours'],
  [
    'another cloud’s provider',
    { image: 'acme.azurecr.io/web', provider: 'gcp' },
    DENIED,
    '{"provider":"azure"}',
  ],
  [
    'a provider on a plain registry',
    { provider: 'aws' },
    `${OPTIONS} invalid AWS registry: 'host'`,
    '{"provider":"generic"}',
  ],
  [
    'no workload identity',
    { image: ECR, provider: 'aws' },
    `${OPTIONS} failed to refresh cached credentials, no EC2 IMDS role found`,
    'has no working workload identity',
  ],
  [
    'an identity without the right',
    { image: 'acme.azurecr.io/web', provider: 'azure' },
    DENIED,
    'AcrPull',
  ],
  [
    'a feature gate that is off',
    { provider: 'aws', serviceAccountName: 'a' },
    'to use spec.serviceAccountName for provider authentication please enable the ObjectLevelWorkloadIdentity feature gate',
    '--feature-gates=ObjectLevelWorkloadIdentity=true',
  ],
  [
    'an expired certificate',
    {},
    'tls: failed to verify certificate: x509: certificate has expired or is not yet valid',
    'certificate that has expired',
  ],
  [
    'an unknown authority',
    {},
    'x509: certificate signed by unknown authority',
    'spec.certSecretRef',
  ],
  [
    'a certificate for another name',
    {},
    'x509: certificate is valid for a.example.com, not b.example.com',
    'for another name',
  ],
  [
    'a cloud login that is turned off',
    { image: 'gcr.io/acme/web' },
    'GCR authentication failed: registry provider not configured for login',
    '{"provider":"gcp"}',
  ],
  [
    'a web page for a registry',
    {},
    "scan failed: invalid character '<' looking for beginning of value",
    'The host in spec.image is a website',
  ],
  [
    'a registry’s firewall',
    { image: 'acme.azurecr.io/web', ...SECRET },
    "DENIED: client with IP '192.0.2.1' is not allowed access.",
    'The credentials are not at fault',
  ],
  [
    'an ECR token that lacks a right',
    { image: ECR, ...SECRET },
    'DENIED: User: ci is not authorized to perform: ecr:ListImages',
    'Grant the IAM identity',
  ],
  ['a broken exclusion', {}, 'failed to compile regex [: missing closing ]', 'spec.exclusionList'],
  ['plain HTTP', {}, 'http: server gave HTTP response to HTTPS client', '{"insecure":true}'],
])('advises a scan with %s', (_, spec, message, advice) => {
  expect(
    adviceOn(b.repository('web', { spec, failure: { reason: 'ReadOperationFailed', message } })),
  ).toContain(advice);
});

const HTTPS = { url: 'https://github.com/acme/config' };

it.each<[string, object, string, string]>([
  [
    'no credentials',
    HTTPS,
    'failed to push to remote: authorization failed',
    'has no spec.secretRef',
  ],
  [
    'a stale token',
    { ...HTTPS, ...SECRET },
    'authentication required',
    'Renew the token in Secret login',
  ],
  ['a key that was removed', SECRET, 'ssh: unable to authenticate', 'still a deploy key'],
  [
    'a GitHub App',
    { ...HTTPS, ...SECRET, provider: 'github' },
    'could not refresh installation id 1',
    'githubAppID',
  ],
  [
    'a GitHub App that may only read',
    { ...HTTPS, ...SECRET, provider: 'github' },
    'failed to push to remote: Write access to repository not granted',
    'write access to Contents',
  ],
  [
    'a Bitbucket app password',
    { url: 'https://bitbucket.org/acme/config', ...SECRET },
    'unexpected requesting "https://bitbucket.org/acme/config/info/refs" status code: 410',
    'no longer accepts app passwords',
  ],
  [
    'a private address',
    SECRET,
    'command error on refs/heads/main: push declined due to email privacy restrictions',
    'spec.git.commit.author.email',
  ],
  [
    'a branch name that clashes',
    SECRET,
    "cannot lock ref 'refs/heads/flux/a': 'refs/heads/flux' exists; cannot create 'refs/heads/flux/a'",
    'Rename spec.git.push.branch',
  ],
  [
    'an Azure DevOps URL without its v3',
    SECRET,
    "remote: Command git-upload-pack '/acme/config' is not in expected format.",
    'the exact clone URL',
  ],
  ['GitLab’s empty refusal', SECRET, 'unknown error: remote: ', 'write access'],
  [
    'a lost race, in an older wording',
    SECRET,
    'cannot push non-fastforwardable reference',
    'another push arrived first',
  ],
  [
    'a Secret of the wrong sort',
    SECRET,
    "invalid 'ssh' auth option: 'identity' is required",
    'has the wrong keys',
  ],
  [
    'an expired certificate',
    HTTPS,
    'x509: certificate has expired or is not yet valid',
    'certificate that has expired',
  ],
])('advises an automation with %s', (_, spec, message, advice) => {
  expect(
    adviceOn(
      b.git('config', { spec }),
      b.automation('web', { failure: { reason: 'GitOperationFailed', message } }),
    ),
  ).toContain(advice);
});
