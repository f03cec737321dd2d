// The fields that Tagtrail reads from lists of workloads in protobuf, which the API server encodes several times
// faster than JSON. The field numbers are those of generated.proto in k8s.io/api, which never change.
import { fields, type Fields } from '@/lib/model/parse/fields';
import { message, readString, type Reader } from './protobuf';

/** Only the fields of a workload that say which images it runs, or that it is one of Flux's controllers. */
export type Outline = {
  metadata: { name: string; namespace: string; labels?: Fields };
  containers?: Fields[];
  initContainers?: Fields[];
};

const string = (name: string): { name: string; read: Reader } => ({ name, read: readString });
const readEntry = message({ 1: string('key'), 2: string('value') });
const readSeconds = message({ 1: { name: 'seconds' } });

function time(name: string): { name: string; read: Reader } {
  const read: Reader = (bytes) => {
    const { seconds } = readSeconds(bytes);
    return typeof seconds === 'number' ? new Date(seconds * 1000) : null;
  };
  return { name, read };
}

/** Protobuf has a map as a list of entries. This turns the named fields back into maps. */
function withMaps(read: (bytes: string) => Fields, ...names: string[]): Reader {
  return (bytes) => {
    const result = read(bytes) as Record<string, unknown>;
    for (const name of names) {
      const entries = result[name] as { key: string; value: string }[] | undefined;
      if (entries) result[name] = Object.fromEntries(entries.map(({ key, value }) => [key, value]));
    }
    return result;
  };
}

const entries = (name: string): { name: string; read: Reader; isList: true } => ({
  name,
  read: readEntry,
  isList: true,
});

/** What a manager owns of a spec is most of an object's size, and matters only if several managers wrote the spec. */
class OwnedSpec {
  constructor(private readonly json: string) {}

  get 'f:template'(): unknown {
    return fields(fields(JSON.parse(this.json))['f:spec'])['f:template'];
  }
}

const SHORT_JSON = 64;
const readOwnedFields = message({ 1: { name: 'raw', read: (bytes) => bytes } });

const readManager = message({
  1: string('manager'),
  4: time('time'),
  7: {
    name: 'fieldsV1',
    read(bytes) {
      const json = String(readOwnedFields(bytes).raw);
      // An autoscaler owns only `replicas`, and the parser has to see that.
      if (json.length <= SHORT_JSON) return fields(JSON.parse(json));
      return {
        'f:spec': json.includes('"f:spec":') ? new OwnedSpec(json) : undefined,
        'f:status': json.includes('"f:status":') ? {} : undefined,
      };
    },
  },
  8: string('subresource'),
});

const NAME_AND_LABELS = { 1: string('name'), 3: string('namespace'), 11: entries('labels') };

const readMetadata = withMaps(
  message({
    ...NAME_AND_LABELS,
    5: string('uid'),
    7: { name: 'generation' },
    8: time('creationTimestamp'),
    12: entries('annotations'),
    13: {
      name: 'ownerReferences',
      read: message({ 1: string('kind'), 3: string('name'), 6: { name: 'controller' } }),
      isList: true,
    },
    17: { name: 'managedFields', read: readManager, isList: true },
  }),
  'labels',
  'annotations',
);

const readContainer = message({ 1: string('name'), 2: string('image') });
const readPodSpec = message({
  2: { name: 'containers', read: readContainer, isList: true },
  20: { name: 'initContainers', read: readContainer, isList: true },
});

const readCondition = message({
  1: string('type'),
  2: string('status'),
  4: string('reason'),
  5: string('message'),
  6: time('lastUpdateTime'),
  7: time('lastTransitionTime'),
});

const readDeployment = message({
  1: { name: 'metadata', read: readMetadata },
  2: {
    name: 'spec',
    read: message({
      1: { name: 'replicas', keepsZero: true },
      2: {
        name: 'selector',
        read: withMaps(message({ 1: entries('matchLabels') }), 'matchLabels'),
      },
      3: { name: 'template', read: message({ 2: { name: 'spec', read: readPodSpec } }) },
      7: { name: 'paused' },
    }),
  },
  3: {
    name: 'status',
    read: message({
      1: { name: 'observedGeneration' },
      2: { name: 'replicas' },
      3: { name: 'updatedReplicas' },
      4: { name: 'availableReplicas' },
      5: { name: 'unavailableReplicas' },
      6: { name: 'conditions', read: readCondition, isList: true },
      7: { name: 'readyReplicas' },
    }),
  },
});

function listOf(read: Reader): (bytes: string) => Fields {
  return message({
    1: { name: 'metadata', read: message({ 2: string('resourceVersion'), 3: string('continue') }) },
    2: { name: 'items', read, isList: true },
  });
}

/** The items have every field that `parseWorkload` reads. A controller's Deployment needs more. */
export const readDeploymentList = listOf(readDeployment);

/** `path` has the field numbers that lead from the object's spec to its pod's spec. */
function outlineReader(...path: number[]): (bytes: string) => Outline[] {
  const readPod = path.reduceRight<Reader>((read, number) => {
    const step = message({ [number]: { name: 'next', read } });
    return (bytes) => step(bytes).next;
  }, readPodSpec);
  const readItem = message({
    1: { name: 'metadata', read: withMaps(message(NAME_AND_LABELS), 'labels') },
    2: { name: 'pod', read: readPod },
  });
  const readList = listOf((bytes) => {
    const { metadata, pod } = readItem(bytes);
    return { metadata, ...fields(pod) };
  });
  return (bytes) => (readList(bytes).items as Outline[] | undefined) ?? [];
}

export const OUTLINE_READERS: Partial<Record<string, (bytes: string) => Outline[]>> = {
  deployments: outlineReader(3, 2),
  statefulsets: outlineReader(3, 2),
  daemonsets: outlineReader(2, 2),
  cronjobs: outlineReader(5, 2, 6, 2),
};
