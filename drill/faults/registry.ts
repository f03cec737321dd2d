// Faults in the registry and in the scan.
import type { RequestListener } from 'node:http';
import { SECOND } from '@/lib/text/time';
import { all, failing, suspended } from './evidence';
import type { Evidence, Fault } from './fault';
import { answerScans, commit, release, set, suspend } from './steps';

function json(status: number, body: object): RequestListener {
  return (_, response) =>
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}

function refusal(status: number, code: string, message: string): RequestListener {
  return json(status, { errors: [{ code, message }] });
}

/**
 * If a requested scan fails before the next scan is due, the controller's retry reports Ready again without
 * scanning. A short interval keeps the failure in the status.
 */
const SHORT_INTERVAL = 10 * SECOND;
const scanOften = commit(set('scan', { 'spec.interval': `${SHORT_INTERVAL / SECOND}s` }));

/** The scan fails and the next one is due, so the controller will not withdraw the error. */
function scanKeepsFailing(error: RegExp): Evidence {
  return all(failing('scan', error), (fleet) => {
    const scannedAt = Date.parse(fleet.live('scan')?.status?.lastScanResult?.scanTime ?? '');
    return Date.now() >= scannedAt + SHORT_INTERVAL;
  });
}

export const REGISTRY_FAULTS: Fault[] = [
  {
    name: 'registry-needs-login',
    layouts: ['central', 'helm-git'],
    breaks: [
      scanOften,
      answerScans(refusal(401, 'UNAUTHORIZED', 'authentication required')),
      release,
    ],
    evidence: scanKeepsFailing(/UNAUTHORIZED/),
    finding: 'scan-failing/registry-auth',
    affects: 'scan',
  },
  {
    name: 'registry-limits-rate',
    layouts: ['shared'],
    breaks: [
      scanOften,
      answerScans(refusal(429, 'TOOMANYREQUESTS', 'pull rate limit reached')),
      release,
    ],
    evidence: scanKeepsFailing(/TOOMANYREQUESTS/),
    finding: 'scan-failing/registry-rate-limit',
    affects: 'scan',
  },
  {
    name: 'registry-drops-connections',
    layouts: ['review'],
    breaks: [scanOften, answerScans((request) => request.socket.resetAndDestroy()), release],
    evidence: scanKeepsFailing(/connection reset|EOF/),
    finding: 'scan-failing/registry-network',
    affects: 'scan',
  },
  {
    name: 'scan-of-unknown-image',
    layouts: ['plain'],
    breaks: [commit(set('scan', ({ image }) => ({ 'spec.image': `${image}-app` }))), release],
    evidence: failing('scan', /NAME_UNKNOWN/),
    finding: 'scan-failing/registry-not-found',
    affects: 'scan',
  },
  {
    name: 'scan-of-empty-path',
    layouts: ['plain'],
    breaks: [
      answerScans(json(200, { tags: [] }), ({ id }) => `${id}/web`),
      commit(set('scan', ({ image }) => ({ 'spec.image': image.replace('/shop', '') }))),
      release,
    ],
    evidence: all(
      (fleet) => !fleet.live('scan')?.status?.lastScanResult?.tagCount,
      failing('policy', /./),
    ),
    finding: 'policy-failing/no-tags',
    affects: 'scan',
    mentions: ['spec\\.image', '/shop/web'],
  },
  {
    name: 'scan-secret-missing',
    layouts: ['helm-oci'],
    target: 'prod',
    breaks: [commit(set('scan', { 'spec.secretRef': { name: 'registry-login' } })), release],
    evidence: failing('scan', /registry-login/),
    finding: 'scan-failing/registry-auth',
    affects: 'scan',
    mentions: ['registry-login'],
  },
  {
    name: 'scan-image-has-tag',
    layouts: ['overlays'],
    breaks: [commit(set('scan', ({ image }) => ({ 'spec.image': `${image}:latest` }))), release],
    evidence: failing('scan', /should not include a tag/),
    finding: 'scan-failing/invalid-spec',
    affects: 'scan',
  },
  {
    name: 'scan-suspended',
    layouts: ['overlays'],
    target: 'prod',
    breaks: [suspend('scan'), release],
    evidence: suspended('scan'),
    finding: 'suspended',
    affects: 'scan',
    isHold: true,
  },
  {
    name: 'running-tag-deleted',
    layouts: ['shared'],
    breaks: [
      ({ lab, imagePath, tag }) => lab.registry.delete(imagePath, tag),
      (fleet) => fleet.reconcile('ImageRepository'),
    ],
    evidence: (fleet) => fleet.live('policy')?.status?.latestRef?.tag !== fleet.tag,
    finding: 'tag-unstable/downgrade',
    affects: 'scan',
    repairs: [({ lab, imagePath, tag }) => lab.registry.push(imagePath, tag)],
  },
];
