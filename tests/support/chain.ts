// Builds the objects that deliver one app, from registry to pods. Every stage is healthy unless a test
// overrides it.
import { artifactOf, buildCondition, ownerLabels, revisionOf } from '@/lib/demo/flux-builders';
import { replicaCounts, workloadSpec } from '@/lib/demo/workload-builders';
import type { Build, Manifest } from './manifests';

export const IMAGE = 'registry.example.com/web';
export const [OLD, PUSH, LATER] = ['a', 'b', 'c'].map((digit) => digit.repeat(40)) as [
  string,
  string,
  string,
];

type Options = NonNullable<Parameters<Build['git']>[1]>;
type WorkloadOptions = Pick<Options, 'namespace' | 'labels' | 'spec' | 'status'> & {
  kind?: string;
  name?: string;
  image?: string;
  init?: string;
};

export type Parts = {
  tag?: string;
  /** How long ago the policy selected the tag. All later stages completed at that same time. */
  selected?: string;
  tags?: string[];
  repository?: Options;
  policy?: Options & { previous?: string; digest?: string };
  automation?:
    (Options & { wrote?: string; pushed?: string; ran?: string; interval?: string }) | false;
  git?: Options & { at?: string; fetched?: string };
  kustomization?: (Options & { applied?: string }) | false;
  workload?: WorkloadOptions | false;
};

export function ownedBy(name: string, applier = 'kustomize') {
  return ownerLabels({ namespace: 'apps', name }, applier);
}

const STATUSES: Record<string, object> = {
  Deployment: { observedGeneration: 1, updatedReplicas: 2, ...replicaCounts(2) },
  StatefulSet: { observedGeneration: 1, replicas: 2, updatedReplicas: 2, readyReplicas: 2 },
  DaemonSet: {
    observedGeneration: 1,
    desiredNumberScheduled: 2,
    currentNumberScheduled: 2,
    updatedNumberScheduled: 2,
    numberReady: 2,
    numberMisscheduled: 0,
  },
};

export function workload(options: WorkloadOptions = {}): Manifest {
  const {
    kind = 'Deployment',
    name = 'web',
    namespace = 'apps',
    labels = ownedBy('apps'),
    image = `${IMAGE}:1.1.0`,
    init,
  } = options;
  const pod = {
    containers: [{ name: 'main', image }],
    initContainers: init ? [{ name: 'init', image: init }] : undefined,
  };
  return {
    apiVersion: kind === 'CronJob' ? 'batch/v1' : 'apps/v1',
    kind,
    metadata: { name, namespace, labels, generation: 1 },
    spec: { ...workloadSpec(kind, name, 2, pod), ...options.spec },
    ...(options.status !== false &&
      kind !== 'CronJob' && { status: { ...STATUSES[kind], ...options.status } }),
  };
}

function withStatus<Given extends Options>(options: Given, status: object) {
  return {
    ...options,
    status: options.status === false ? (false as const) : { ...status, ...options.status },
  };
}

export function policyOf(
  b: Build,
  { tag = '1.1.0', selected = '1h', policy = {} }: Parts,
  name = 'web',
) {
  const { previous, digest } = policy;
  const ready = buildCondition('Ready', 'True', 'Succeeded', tag, b.ago(selected));
  const refs =
    b.version === '2.8'
      ? {
          latestRef: { name: IMAGE, tag, digest },
          observedPreviousRef: previous && { name: IMAGE, tag: previous },
        }
      : {
          latestImage: `${IMAGE}:${tag}`,
          observedPreviousImage: previous && `${IMAGE}:${previous}`,
        };
  return b.policy(
    name,
    withStatus({ ...policy, tag }, { ...refs, ...(!policy.failure && { conditions: [ready] }) }),
  );
}

export function chain(b: Build, parts: Parts = {}): Manifest[] {
  const {
    tag = '1.1.0',
    selected = '1h',
    tags = [tag, '1.0.0'],
    repository = {},
    automation = {},
    git = {},
    kustomization = {},
  } = parts;
  const { at = PUSH, fetched = selected } = git;
  const { wrote = tag, pushed = wrote === tag ? selected : '9d' } = automation || {};
  const artifact = artifactOf({ namespace: 'apps', name: 'config' }, at, b.ago(fetched));
  const commit = wrote === tag ? PUSH : OLD;
  const observed = !b.isLegacy && {
    observedPolicies: { web: { name: IMAGE, tag: wrote, digest: parts.policy?.digest } },
    observedSourceRevision: revisionOf(commit),
  };
  return [
    ...b.flux(),
    b.git('config', withStatus(git, { artifact })),
    b.repository(
      'web',
      withStatus(repository, {
        lastScanResult: { scanTime: b.ago('2m'), tagCount: tags.length, latestTags: tags },
      }),
    ),
    policyOf(b, parts),
    automation &&
      b.automation(
        'web',
        withStatus(automation, {
          lastPushCommit: commit,
          lastPushTime: b.ago(pushed),
          ...observed,
        }),
      ),
    kustomization &&
      b.kustomization(
        'apps',
        withStatus(kustomization, {
          lastAppliedRevision: revisionOf(kustomization.applied ?? at),
        }),
      ),
    parts.workload !== false && workload({ image: `${IMAGE}:${tag}`, ...parts.workload }),
  ].filter((manifest) => manifest !== false);
}

/**
 * Builds an app whose new tag has not reached `stage`. That stage and the later ones still have the old tag.
 */
export function stoppedAt(
  stage: 'committed' | 'fetched' | 'applied' | 'running',
  more: Parts = {},
): Parts {
  const from = (first: string) =>
    ['committed', 'fetched', 'applied', 'running'].indexOf(stage) <=
    ['committed', 'fetched', 'applied'].indexOf(first);
  const merged = <Key extends 'automation' | 'kustomization' | 'workload'>(
    key: Key,
    base: object,
  ) => (more[key] === false ? false : { ...base, ...more[key] });
  return {
    ...more,
    automation: merged('automation', from('committed') ? { wrote: '1.0.0' } : {}),
    git: { ...(from('fetched') && { at: OLD, fetched: '9d' }), ...more.git },
    kustomization: merged('kustomization', from('applied') ? { applied: OLD } : {}),
    workload: merged('workload', { image: `${IMAGE}:1.0.0` }),
  };
}

export function manifestText(tag = '1.1.0', comment = '# {"$imagepolicy": "apps:web"}') {
  return `apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\nspec:\n  image: ${IMAGE}:${tag} ${comment}\n`;
}
