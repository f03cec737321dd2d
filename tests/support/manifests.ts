// Builds test objects as the controllers of each Flux version would write them. Ages are durations before
// `now`.
import {
  automationSpec,
  buildCondition,
  gitSpec,
  kustomizationSpec,
  policySpec,
} from '@/lib/demo/flux-builders';
import { formatTime, parseDuration } from '@/lib/text/time';
import { controllerManifests, type ControllerOptions } from './controller-manifests';

export const FLUX_VERSIONS = {
  '2.2': { automation: 'v1beta1', image: 'v1beta2', helm: 'v2beta2', controller: 'v0.37.1' },
  '2.4': { automation: 'v1beta2', image: 'v1beta2', helm: 'v2', controller: 'v0.39.0' },
  '2.8': { automation: 'v1', image: 'v1', helm: 'v2', controller: 'v1.1.0' },
};
export type FluxVersion = keyof typeof FLUX_VERSIONS;
export const ALL_VERSIONS = Object.keys(FLUX_VERSIONS) as FluxVersion[];

export type Manifest = {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace: string; generation?: number; [field: string]: unknown };
  spec?: Record<string, unknown>;
  status?: Record<string, unknown>;
  [field: string]: unknown;
};

export type Failure = { reason: string; message: string; ago?: string; stalled?: boolean };

type Common = {
  namespace?: string;
  labels?: Record<string, string>;
  spec?: object;
  /** Pass false to omit the status, as on an object that has never been reconciled. */
  status?: object | false;
  failure?: Failure;
  /** How long ago the controller reported that the current run had started. */
  progressing?: string;
  /** The spec has changed since the controller last saw it. */
  edited?: boolean;
  requested?: string;
  acknowledged?: boolean;
};

export type Build = ReturnType<typeof builderFor>;

export function builderFor(version: FluxVersion, now: () => number) {
  const api = FLUX_VERSIONS[version];
  const isLegacy = version === '2.2';
  const ago = (age: string) => formatTime(Math.floor((now() - parseDuration(age)!) / 1000) * 1000);

  function conditionsOf({ failure, progressing }: Common, isOldStyle: boolean) {
    const since = ago(failure?.ago ?? '3h');
    const success = isOldStyle ? 'ReconciliationSucceeded' : 'Succeeded';
    const ready = failure
      ? buildCondition('Ready', 'False', failure.reason, failure.message, since)
      : buildCondition('Ready', 'True', success, 'up to date', '2020-01-01T00:00:00Z');
    if (isOldStyle) return [ready];
    if (failure?.stalled)
      return [buildCondition('Stalled', 'True', failure.reason, failure.message, since), ready];
    if (progressing)
      return [
        buildCondition('Reconciling', 'True', 'Progressing', 'in progress', ago(progressing)),
        ready,
      ];
    return failure
      ? [buildCondition('Reconciling', 'True', 'ProgressingWithRetry', 'in progress', since), ready]
      : [ready];
  }

  function object(
    apiVersion: string,
    kind: string,
    name: string,
    options: Common,
    spec: object,
    status: object = {},
  ): Manifest {
    const { namespace = 'apps', labels, requested, acknowledged, edited } = options;
    const annotations = requested
      ? { 'reconcile.fluxcd.io/requestedAt': ago(requested) }
      : undefined;
    const fullStatus = {
      observedGeneration: 1,
      conditions: conditionsOf(options, isLegacy && kind === 'ImageUpdateAutomation'),
      ...(requested && acknowledged && { lastHandledReconcileAt: ago(requested) }),
      ...status,
      ...options.status,
    };
    return {
      apiVersion,
      kind,
      metadata: { name, namespace, labels, annotations, generation: edited ? 2 : 1 },
      spec: { ...spec, ...options.spec },
      ...(options.status !== false && { status: fullStatus }),
    };
  }

  const image = `image.toolkit.fluxcd.io/${api.image}`;
  const build = {
    version,
    isLegacy,
    ago,

    automation(name = 'web', options: Common & { interval?: string; ran?: string } = {}) {
      const spec = automationSpec({ name: 'config' }, './apps', options.interval ?? '1m');
      const status = { lastAutomationRunTime: ago(options.ran ?? options.progressing ?? '0') };
      return object(
        `image.toolkit.fluxcd.io/${api.automation}`,
        'ImageUpdateAutomation',
        name,
        options,
        spec,
        status,
      );
    },

    automations(
      amount: number,
      options: Common & { interval?: string; ran?: string } = {},
      prefix = 'team',
    ) {
      return Array.from({ length: amount }, (_, index): Manifest =>
        build.automation(`${prefix}-${index}`, options),
      );
    },

    repository(name = 'web', options: Common & { scanned?: string } = {}) {
      const lastScanResult = {
        scanTime: ago(options.scanned ?? '0'),
        tagCount: 2,
        latestTags: ['1.1.0', '1.0.0'],
      };
      return object(
        image,
        'ImageRepository',
        name,
        options,
        { image: `registry.example.com/${name}`, interval: '5m' },
        { lastScanResult },
      );
    },

    policy(name = 'web', options: Common & { tag?: string } = {}) {
      const ref = { name: `registry.example.com/${name}`, tag: options.tag ?? '1.1.0' };
      const selected =
        version === '2.8' ? { latestRef: ref } : { latestImage: `${ref.name}:${ref.tag}` };
      const spec = policySpec(name);
      return object(image, 'ImagePolicy', name, options, spec, options.failure ? {} : selected);
    },

    git(name = 'config', options: Common = {}) {
      const spec = gitSpec(`ssh://git@git.example.com/${name}.git`);
      return object('source.toolkit.fluxcd.io/v1', 'GitRepository', name, options, spec);
    },

    receiver(name = 'registry', options: Common = {}) {
      const spec = {
        type: 'generic',
        secretRef: { name: 'token' },
        resources: [{ kind: 'ImageRepository', name: 'web' }],
      };
      return object('notification.toolkit.fluxcd.io/v1', 'Receiver', name, options, spec);
    },

    kustomization(name = 'apps', options: Common = {}) {
      const spec = kustomizationSpec('config', './apps/web');
      return object('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', name, options, spec);
    },

    helmRelease(name = 'web', options: Common = {}) {
      const spec = {
        interval: '10m',
        chart: { spec: { chart: name, sourceRef: { kind: 'HelmRepository', name: 'charts' } } },
      };
      return object(`helm.toolkit.fluxcd.io/${api.helm}`, 'HelmRelease', name, options, spec);
    },

    event(
      about: Manifest,
      type: 'Normal' | 'Warning',
      message: string,
      age: string,
      count = 1,
    ): Manifest {
      const { namespace, name } = about.metadata;
      return {
        apiVersion: 'v1',
        kind: 'Event',
        metadata: { namespace, name: `${name}.${type.toLowerCase()}.${message.length}` },
        involvedObject: { apiVersion: about.apiVersion, kind: about.kind, namespace, name },
        type,
        reason: type === 'Warning' ? 'error' : 'info',
        message,
        count,
        firstTimestamp: ago(age),
        lastTimestamp: ago(age),
      };
    },

    /** A controller's Deployment and its Lease. */
    controller(name: string, options: ControllerOptions = {}) {
      return controllerManifests(name, { ...options, tag: options.tag ?? api.controller }, ago);
    },

    /**
     * Builds both image controllers and a GitRepository, all healthy. `options` applies to the automation
     * controller.
     */
    flux(options: ControllerOptions = {}, reflector: ControllerOptions = {}): Manifest[] {
      return [
        ...build.controller('image-automation-controller', options),
        ...build.controller('image-reflector-controller', reflector),
        build.git(),
      ];
    },
  };
  return build;
}

export function idOfManifest({ kind, metadata }: Manifest) {
  return `${kind}/${metadata.namespace}/${metadata.name}`;
}

/** Removes duplicates. If two manifests describe the same object, the later one wins. */
export function distinct(manifests: Manifest[]) {
  return [...new Map(manifests.map((manifest) => [idOfManifest(manifest), manifest])).values()];
}
