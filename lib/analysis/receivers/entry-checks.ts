// Checks each entry of a Receiver's `spec.resources`, in the order in which notification-controller would hit
// the errors.
import { groupBy } from '@/lib/model/group-by';
import { isFluxKind } from '@/lib/model/kinds';
import { isCrossNamespaceDenied, objectsNamedBy } from '@/lib/model/links';
import { dataOf } from '@/lib/model/mentions';
import { keyOf, type FluxObject, type Receiver, type ReceiverTarget } from '@/lib/model/objects';
import type { FixChange } from '@/lib/model/rich-finding';
import { wasKindRead, type Snapshot } from '@/lib/model/snapshot';
import { listOf, ownWords } from '@/lib/text/words';
import {
  bestApiVersion,
  defaultApiVersion,
  needsApiVersion,
  servedApiVersions,
} from './api-versions';
import type { Fault } from './check';

const ENTRY_MESSAGES = {
  'target-cross-namespace': [
    'answers 500, because its controller may not reach %s from another namespace',
    'Give each namespace a Receiver of its own.',
  ],
  'target-api-version-missing': [
    'answers 500, because %s needs an apiVersion: its kind has no default',
    'Set apiVersion on the entry.',
  ],
  'target-api-version-unserved': [
    'answers 500, because it asks for %s in an API version that the cluster does not serve',
    'Set apiVersion to one that is served.',
  ],
  'wildcard-without-labels': [
    'answers 500, because %s has no matchLabels',
    'Add matchLabels. An empty map selects every object of the kind in the namespace.',
  ],
  'target-missing': [
    'answers 500, because %s does not exist',
    "Correct the entry's name or namespace, which defaults to the Receiver's own.",
  ],
  'wildcard-matches-nothing': [
    'answers 200 but triggers nothing for %s, which matches no object',
    'Correct its matchLabels or its namespace: a wildcard searches one namespace only.',
  ],
  'filter-reads-spec': [
    'answers 500, because its filter for %s reads res.spec or res.status, and a filter sees metadata alone',
    'Put what the filter needs, such as the image, in an annotation on the target, and read res.metadata.annotations.',
  ],
} as const;

/**
 * One checked entry of `spec.resources`. `objects` are the objects that a webhook triggers through this
 * entry. `fault.repair` holds the fields to merge into the entry to fix it.
 */
export type ReceiverEntry = {
  target: ReceiverTarget;
  objects: FluxObject[];
  isKnown: boolean;
  fault?: { id: keyof typeof ENTRY_MESSAGES; detail?: string; repair?: object };
};

function readsSpec(filter: string): boolean {
  const code = filter
    .replace(/\[\s*(['"])(spec|status)\1\s*\]/g, '.$2')
    .replace(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/g, '""');
  return (
    /(?<![\w.])res\s*\.\s*(?:spec|status)\b/.test(code) &&
    !/has\(\s*res\.(?:spec|status)\s*\)/.test(code)
  );
}

function findEntryFault(
  snapshot: Snapshot,
  receiver: Receiver,
  entry: ReceiverEntry,
): ReceiverEntry['fault'] {
  const { kind, name, apiVersion, matchLabels, filter } = entry.target;
  if (isCrossNamespaceDenied(snapshot, receiver, entry.target))
    return { id: 'target-cross-namespace' };
  if (isFluxKind(kind)) {
    const best = bestApiVersion(snapshot, kind);
    const repair = best ? { apiVersion: best } : undefined;
    if (!apiVersion && needsApiVersion(snapshot, receiver, kind))
      return { id: 'target-api-version-missing', repair };
    const [requested, served] = [
      apiVersion ?? defaultApiVersion(snapshot, receiver, kind),
      servedApiVersions(snapshot, kind),
    ];
    if (requested && served && !served.includes(requested)) {
      return {
        id: 'target-api-version-unserved',
        repair,
        detail: `${requested}${apiVersion ? '' : ' by default'}; served: ${served.join(', ') || 'none'}`,
      };
    }
  }
  if (name === '*' && !matchLabels)
    return { id: 'wildcard-without-labels', repair: { matchLabels: {} } };
  if (entry.isKnown && entry.objects.length === 0) {
    return name === '*'
      ? { id: 'wildcard-matches-nothing', detail: JSON.stringify(matchLabels) }
      : { id: 'target-missing' };
  }
  const unreadable = [receiver.filter, filter].find(readsSpec);
  return unreadable ? { id: 'filter-reads-spec', detail: unreadable } : undefined;
}

export function listReceiverEntries(snapshot: Snapshot, receiver: Receiver): ReceiverEntry[] {
  return receiver.targets.map((target) => {
    const { kind, namespace } = target;
    const entry = {
      target,
      objects: objectsNamedBy(snapshot, target),
      isKnown: isFluxKind(kind) && wasKindRead(snapshot, { kind, namespace }),
    };
    const fault = findEntryFault(snapshot, receiver, entry);
    return fault ? { ...entry, fault, objects: [] } : entry;
  });
}

/**
 * Reports one fault for each type of broken entry. `change` replaces the Receiver's whole `spec.resources`
 * list, with every entry repaired.
 */
export function entryFaults(
  receiver: Receiver,
  entries: readonly ReceiverEntry[],
  change: FixChange,
): Fault[] {
  const nameOf = ({ target }: ReceiverEntry): string => `${target.kind} ${keyOf(target)}`;
  return [...groupBy(entries, ({ fault }) => fault?.id)].flatMap(([id, affected]): Fault[] => {
    if (!id) return [];
    const [problem, text] = ENTRY_MESSAGES[id];
    const isRepairable = affected.every(({ fault }) => fault?.repair);
    return [
      {
        id,
        problem: dataOf(
          receiver,
          problem.replace('%s', () => listOf(affected.map(nameOf))),
        ),
        evidence: affected.slice(0, 10).map((entry) => ({
          label: 'Entry',
          value: dataOf(receiver, [nameOf(entry), entry.fault?.detail].filter(Boolean).join(': ')),
        })),
        fix: {
          text: ownWords(text),
          ...(isRepairable && { change }),
        },
      },
    ];
  });
}
