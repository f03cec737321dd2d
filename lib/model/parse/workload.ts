import { canonicalImage } from '@/lib/model/hosts';
import type { ImageRef } from '@/lib/model/identity';
import type { Rollout, Workload } from '@/lib/model/workloads';
import { latest } from '@/lib/text/time';
import { count } from '@/lib/text/words';
import { parseCondition, identity, ownerOf, type Manifest } from './common';
import { findIgnoreSettings, managersOf } from './managers';
import { fields, integer, list, redacted, text, textMap, time, type Fields } from './fields';
import { parseImageRef } from './image-objects';
import { argoProgress, knativeProgress } from './progressive';

type Progress = Omit<Rollout, 'at'>;

const amount = (value: unknown): number => integer(value) ?? 0;
const ROLLED_OUT: Progress = { state: 'done', detail: '' };
const NO_PODS: Progress = { state: 'idle', detail: 'has no pods now' };
const ON_DELETE: Progress = {
  state: 'held',
  detail: 'its update strategy is OnDelete, so pods are updated only when you delete them',
};

function rolling(updated: number, wanted: number, ready: number): Progress {
  return {
    state: 'rolling',
    detail: `${updated} of ${count(wanted, 'pod')} updated, ${ready} ready`,
  };
}

function deploymentProgress({ spec, status }: Manifest): Progress {
  const wanted = integer(spec.replicas) ?? 1;
  const [updated, available] = [amount(status.updatedReplicas), amount(status.availableReplicas)];
  const progress = parseCondition(status, 'Progressing');
  if (wanted === 0) return NO_PODS;
  if (progress?.reason === 'ProgressDeadlineExceeded')
    return { state: 'stuck', detail: progress.message || 'its progress deadline has passed' };
  // The reason `NewReplicaSetAvailable` stays set while pods are added or lost, so scaling is not mistaken
  // for a rollout.
  const hasCompleted =
    progress?.reason === 'NewReplicaSetAvailable' || Math.min(updated, available) >= wanted;
  if (hasCompleted && updated >= amount(status.replicas)) return ROLLED_OUT;
  if (spec.paused) return { state: 'held', detail: 'it is paused' };
  // While old pods remain, do not report the number of ready pods. It includes the old pods, and would
  // suggest that the new ones are ready.
  const old = amount(status.replicas) - updated;
  return old > 0
    ? {
        state: 'rolling',
        detail: `${updated} of ${count(wanted, 'pod')} updated, and ${count(old, 'old pod')} still there`,
      }
    : rolling(updated, wanted, available);
}

function statefulSetProgress({ spec, status }: Manifest): Progress {
  const wanted = integer(spec.replicas) ?? 1;
  const [updated, ready] = [amount(status.updatedReplicas), amount(status.readyReplicas)];
  const { type, rollingUpdate } = fields(spec.updateStrategy);
  if (wanted === 0) return NO_PODS;
  const isCurrent =
    Boolean(status.updateRevision) && status.currentRevision === status.updateRevision;
  if ((isCurrent && ready > 0) || (updated >= wanted && ready >= wanted)) return ROLLED_OUT;
  if (type === 'OnDelete') return ON_DELETE;
  const partition = amount(fields(rollingUpdate).partition);
  return partition > 0
    ? {
        state: 'held',
        detail: `its rolling update partition keeps ${count(partition, 'pod')} on the old version`,
      }
    : rolling(updated, wanted, ready);
}

function daemonSetProgress({ spec, status }: Manifest): Progress {
  const wanted = amount(status.desiredNumberScheduled);
  const [updated, ready] = [amount(status.updatedNumberScheduled), amount(status.numberReady)];
  if (wanted === 0) return NO_PODS;
  // One ready pod is enough, since the pod on a dead node never becomes ready.
  if (updated >= wanted && ready > 0) return ROLLED_OUT;
  return fields(spec.updateStrategy).type === 'OnDelete'
    ? ON_DELETE
    : rolling(updated, wanted, ready);
}

const PROGRESS = {
  Deployment: deploymentProgress,
  StatefulSet: statefulSetProgress,
  DaemonSet: daemonSetProgress,
  Rollout: argoProgress,
  KnativeService: knativeProgress,
};

function progressOf(type: Workload['type'], manifest: Manifest): Progress {
  const { metadata, spec, status } = manifest;
  if (type === 'CronJob')
    return {
      state: 'idle',
      detail: spec.suspend ? 'is suspended' : 'uses the tag for each new Job',
    };
  const observed = integer(status.observedGeneration);
  if (!observed && !Object.values(status).some(Boolean))
    return { state: 'unknown', detail: 'it has no status' };
  // Until the controller observes the new generation, the status describes the previous rollout.
  return observed && observed < amount(metadata.generation)
    ? { state: 'rolling', detail: 'its controller has not seen the change yet' }
    : PROGRESS[type](manifest);
}

function imageOf(container: unknown): ImageRef {
  const { name, tag, digest } = parseImageRef(redacted(fields(container).image));
  return { name: canonicalImage(name), tag: tag || (digest ? '' : 'latest'), digest };
}

export function imagesOf(template: Fields): ImageRef[] {
  const { containers, initContainers } = fields(template.spec);
  return [...list(containers), ...list(initContainers)].map(imageOf);
}

const FLUX_MANAGERS = ['kustomize-controller', 'helm-controller', 'flux-operator'];

/** Finds the images that another field manager has set on a workload that Flux applies. */
function findEditedImages(metadata: Fields, template: Fields): Workload['editedImages'] {
  const managers = managersOf(metadata).filter(({ owned }) => owned['f:spec']);
  const others = managers.filter(({ name }) => !FLUX_MANAGERS.includes(name));
  if (others.length === 0 || others.length === managers.length) return undefined;
  const edited = ['containers', 'initContainers'].flatMap((group) =>
    list(fields(template.spec)[group]).flatMap((container) => {
      const key = `k:${JSON.stringify({ name: fields(container).name })}`;
      const owners = managers.filter(({ owned }) => {
        const spec = fields(owned['f:spec']);
        const workloadSpec = fields(fields(spec['f:jobTemplate'])['f:spec'] ?? spec);
        const podSpec = fields(fields(workloadSpec['f:template'])['f:spec']);
        return fields(fields(podSpec[`f:${group}`])[key])['f:image'];
      });
      const [owner] = owners;
      return owner && owners.every((each) => others.includes(each))
        ? [{ image: imageOf(container).name, by: owner.name, at: owner.at }]
        : [];
    }),
  );
  return edited.length > 0 ? edited : undefined;
}

/** When the spec or the status was last written. Scaling, as by an autoscaler or Flagger, does not count. */
function lastWrite({ metadata }: Manifest, part: 'spec' | 'status'): number | null {
  const writers = list(metadata.managedFields)
    .map(fields)
    .filter(({ fieldsV1 }) => {
      const owned = fields(fieldsV1)[`f:${part}`];
      return owned && (part === 'status' || Object.keys(fields(owned)).join() !== 'f:replicas');
    });
  return latest(writers.map((writer) => time(writer.time)));
}

function isDown({ spec, status }: Manifest): boolean {
  const hasPods = amount(status.replicas) > 0 && spec.replicas !== 0;
  return hasPods && amount(status.availableReplicas) + amount(status.readyReplicas) === 0;
}

function controllerOfWorkload({ metadata }: Manifest): Workload['controlledBy'] {
  // Knative's Deployments are owned by Revisions, which are not read.
  const service = text(fields(metadata.labels)['serving.knative.dev/service']);
  if (service) return { kind: 'KnativeService', name: service };
  const owner = list(metadata.ownerReferences)
    .map(fields)
    .find(({ controller }) => controller);
  return owner && { kind: text(owner.kind), name: text(owner.name) };
}

function podLabelsOf(
  type: Workload['type'],
  { metadata, spec, status }: Manifest,
): Record<string, string> {
  if (type === 'KnativeService') return { 'serving.knative.dev/service': text(metadata.name) };
  if (spec.selector) return textMap(fields(spec.selector).matchLabels);
  // An Argo Rollout can take its selector from the workload that it refers to, and then shows it only in its status.
  // For a blue-green rollout, that selector also has a label that matches only the old pods.
  const labels = [...text(status.selector).matchAll(/(?:^|,)([\w./-]+)=([\w.-]*)/g)];
  return Object.fromEntries(
    labels.flatMap(([, key = '', value = '']) =>
      key === 'rollouts-pod-template-hash' ? [] : [[key, value]],
    ),
  );
}

export function parseWorkload(type: Workload['type'], manifest: Manifest): Workload {
  const { metadata, spec, status } = manifest;
  const refusal = parseCondition(status, 'ReplicaFailure');
  const { template } = type === 'CronJob' ? fields(fields(spec.jobTemplate).spec) : spec;
  const progressing = list(status.conditions)
    .map(fields)
    .find((each) => text(each.type) === 'Progressing');
  const workload = {
    kind: type === 'Deployment' ? 'AppDeployment' : type,
    type,
    ...identity(manifest),
    labels: textMap(metadata.labels),
    images: imagesOf(fields(template)),
    owner: ownerOf(manifest),
    release: ownerOf(manifest, 'helm'),
    resourceSet: ownerOf(manifest, 'resourceSet'),
    specChangedAt: lastWrite(manifest, 'spec'),
    selector: podLabelsOf(type, manifest),
    controlledBy: type === 'KnativeService' ? undefined : controllerOfWorkload(manifest),
    ignoreSettings: findIgnoreSettings(metadata),
    editedImages: findEditedImages(metadata, fields(template)),
    generation: amount(metadata.generation),
    templateFrom: spec.workloadRef
      ? {
          name: text(fields(spec.workloadRef).name),
          generation: Number(status.workloadObservedGeneration) || null,
        }
      : undefined,
    rollout: {
      at: time(progressing?.lastUpdateTime) ?? lastWrite(manifest, 'status'),
      ...progressOf(type, manifest),
      isDown: isDown(manifest),
      refusal: refusal?.status === 'True' ? refusal : undefined,
    },
  };
  return workload as Workload;
}
