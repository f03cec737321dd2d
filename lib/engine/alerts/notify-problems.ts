// Finds the names in the config file's `notify` entries that match nothing, and so would never send a message.
import type { Monitor } from '@/lib/engine/monitor';
import { findFilterProblem } from '@/lib/model/filter-problem';
import { isImageKind } from '@/lib/model/kinds';
import { matchesGlob, type Placement } from '@/lib/model/organisation';
import { listNamespaces } from '@/lib/model/snapshot';
import { listPlacements } from '@/lib/rules/impact';
import type { Webhook } from '@/lib/sources/config/webhooks';
import { describeUnknownNames } from '@/lib/text/unknown-names';

type Cluster = Pick<Monitor, 'name' | 'isReady' | 'current'>;

function describeUnmatchedGlobs(noun: string, globs: string[], names: string[]): string | null {
  const unmatched = globs.filter((glob) => !names.some((name) => matchesGlob([glob], name)));
  return describeUnknownNames(noun, unmatched, names);
}

function isFullyRead({ isReady, current }: Cluster): boolean {
  return (
    isReady &&
    current.snapshot.sources.every(
      ({ kind, state }) => !isImageKind(kind) || state === 'live' || state === 'absent',
    )
  );
}

function* listPlacementsIn(clusters: readonly Cluster[]): Generator<Placement> {
  for (const { current } of clusters) yield* listPlacements(current, current.findings);
}

/** Returns no problems while a cluster cannot be read, because an unmatched name may exist in that cluster. */
export function findNotifyProblems(
  webhooks: readonly Webhook[],
  clusters: readonly Cluster[],
): string[] {
  const audiences = webhooks.flatMap((webhook) => webhook.audiences);
  if (audiences.length === 0 || !clusters.every(isFullyRead)) return [];
  const collect = (key: 'owners' | 'environments' | 'clusters' | 'namespaces'): string[] => [
    ...new Set(audiences.flatMap((audience) => audience[key] ?? [])),
  ];
  const configured = clusters[0]?.current.organisation?.environments ?? [];
  const problem = findFilterProblem(
    { owner: collect('owners'), environment: collect('environments') },
    {
      placements: listPlacementsIn(clusters),
      configuredEnvironments: configured.map(({ name }) => name),
    },
  );
  const namespaces = collect('namespaces');
  return [
    problem?.hasUnknownName && problem.message,
    describeUnmatchedGlobs(
      'cluster',
      collect('clusters'),
      clusters.map(({ name }) => name),
    ),
    namespaces.length > 0 &&
      describeUnmatchedGlobs(
        'namespace',
        namespaces,
        clusters.flatMap(({ current }) => [...listNamespaces(current.snapshot)]),
      ),
  ].flatMap((message) =>
    message
      ? [
          `A notify entry in the config file has a name that matches nothing, so no message is sent for that name. ${message}`,
        ]
      : [],
  );
}
