import { DAY, formatTime } from '@/lib/text/time';
import { ownedBy, workload } from './chain';
import type { Build, Manifest } from './manifests';

// Apps whose policies share one central namespace, and whose workloads run in a namespace for each environment.
export const OWNER = 'tagtrail.dev/owner';

export function annotated(manifest: Manifest, annotations: Record<string, string>): Manifest {
  return { ...manifest, metadata: { ...manifest.metadata, annotations } };
}

export function namespaceOf(name: string, labels: Record<string, string>): Manifest {
  return { apiVersion: 'v1', kind: 'Namespace', metadata: { name, namespace: name, labels } };
}

export function frozen(b: Build, manifest: Manifest, environments: string | string[], age: string) {
  const until = formatTime(Date.parse(b.ago('0')) + DAY);
  const freezes = [environments].flat().map((environment) => ({
    id: environment,
    environment,
    since: b.ago(age),
    until,
    by: 'operator',
    reason: 'Launch day',
    reach: 'cluster',
  }));
  return annotated(manifest, { 'tagtrail.dev/freezes': JSON.stringify(freezes) });
}

/**
 * Builds a service that runs in several environments. `runs` maps each environment to its tag. Each
 * environment has its own policy, which accepts only patch releases of that tag.
 */
export function serviceIn(
  b: Build,
  name: string,
  runs: Record<string, string>,
  labels: Record<string, string> = {},
) {
  const image = `registry.example.com/${name}`;
  const latestTags = [...new Set(Object.values(runs))];
  return [
    b.repository(name, {
      status: { lastScanResult: { scanTime: b.ago('0'), tagCount: latestTags.length, latestTags } },
    }),
    ...Object.entries(runs).flatMap(([environment, tag]) => [
      b.policy(`${name}-${environment}`, {
        labels: { environment },
        spec: { imageRepositoryRef: { name }, policy: { semver: { range: `~${tag}` } } },
        status: { latestRef: { name: image, tag } },
      }),
      workload({
        name,
        namespace: `shop-${environment}`,
        image: `${image}:${tag}`,
        labels: { ...ownedBy(environment), ...labels },
      }),
    ]),
  ];
}

export function environmentIn(
  b: Build,
  environment: string,
  options: Parameters<Build['automation']>[1] = {},
) {
  const path = `./overlays/${environment}`;
  return [
    b.automation(environment, {
      interval: '1h',
      ...options,
      spec: { update: { path }, policySelector: { matchLabels: { environment } }, ...options.spec },
    }),
    b.kustomization(environment, { spec: { path } }),
  ];
}

/**
 * Builds a sample fleet. The cart app has a newer tag in staging, and gets its owner from its workloads. The
 * search app gets its owner from its namespace.
 */
export function shop(b: Build) {
  return [
    ...b.flux().filter(({ kind }) => kind !== 'Lease'),
    ...['staging', 'prod'].flatMap((each) => environmentIn(b, each)),
    ...serviceIn(b, 'cart', { staging: '1.2.0', prod: '1.1.0' }, { [OWNER]: 'payments' }),
    ...serviceIn(b, 'search', { prod: '3.0.0' }),
  ];
}
