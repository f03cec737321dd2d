import { z } from 'zod';
import type { WebhookResponses } from '@/lib/analysis/receivers/deliveries';
import { pathCommand } from '@/lib/analysis/receivers/generate';
import type { PathStep } from '@/lib/analysis/receivers/receiver-path';
import type { ClusterView } from '@/lib/auth/scope/cluster-view';
import type { ReceiverState } from '@/lib/auth/scope/receiver-view';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { buildProblems, type Problem } from '@/lib/features/findings/problems';
import { readFiltered } from '@/lib/features/fleet-filter';
import { filterQuery, pageNumberQuery } from '@/lib/features/query';
import { byHealth } from '@/lib/features/sorting';
import { controllerOf } from '@/lib/model/controllers';
import { SEVERITIES, type BlindSpot } from '@/lib/model/finding';
import type { Health } from '@/lib/model/health';
import { NETWORK_KINDS } from '@/lib/model/kinds';
import { idOf, keyOf } from '@/lib/model/objects';
import { hasUnhandledRequest } from '@/lib/model/status';
import { traitsOf } from '@/lib/rules/registry';
import { formatOptionalTime, formatTime } from '@/lib/text/time';
import { buildCoverageList, type CoverageList } from './coverage';

const RECEIVERS_SHOWN = 30;
const ARRIVALS_SHOWN = 5;

export type ReceiverCard = {
  key: string;
  cluster: string;
  namespace: string;
  name: string;
  health: Health;
  lastDeliveryAt: string | null;
  steps: PathStep[];
  problems: Problem[];
  pathCommand: string;
  /** The objects that this Receiver triggered most recently, newest first. */
  arrivals: { target: string; at: string; isHandled: boolean }[];
  /** The HTTP responses that notification-controller gave to webhooks. Null if its metrics are unavailable. */
  answers: WebhookResponses[] | null;
};

export type ReceiversPage = {
  receivers: { items: ReceiverCard[]; total: number };
  coverage: CoverageList;
  blindSpots: BlindSpot[];
  showCluster: boolean;
};

function buildReceiverCard(
  viewer: Viewer,
  cluster: ClusterView,
  state: ReceiverState,
): ReceiverCard {
  const { snapshot } = cluster;
  const { receiver, health, steps, arrivals, lastDeliveryAt } = state;
  const findings = cluster
    .findingsOn(receiver)
    .filter((finding) => traitsOf(finding).page === 'receivers')
    .sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
  const controller = controllerOf(snapshot, receiver);
  return {
    key: `${cluster.slug}/${idOf(receiver)}`,
    cluster: cluster.name,
    namespace: receiver.namespace,
    name: receiver.name,
    health,
    lastDeliveryAt: formatOptionalTime(lastDeliveryAt),
    steps,
    problems: buildProblems(
      viewer,
      findings.map((finding) => [finding.id, [finding]]),
    ),
    pathCommand: pathCommand(snapshot, receiver),
    arrivals: arrivals
      .filter(({ target }) => cluster.matchesFilter(target))
      .sort((a, b) => b.at - a.at)
      .slice(0, ARRIVALS_SHOWN)
      .map(({ target, at }) => ({
        target: `${target.kind} ${keyOf(target)}`,
        at: formatTime(at),
        isHandled: !hasUnhandledRequest(target),
      })),
    answers: controller && cluster.controllers.webhookResponsesOf(controller),
  };
}

export const receiversPage = readFiltered({
  name: 'receivers',
  input: z.object({ q: filterQuery, page: pageNumberQuery }),
  run(viewer, { q: text, page }): ReceiversPage {
    const { clusters } = viewer;
    const listed = clusters.flatMap((cluster) =>
      cluster.receivers
        .all()
        .filter(({ receiver }) => cluster.matchesFilter(receiver) && keyOf(receiver).includes(text))
        .map((state) => ({
          ...state,
          cluster,
          sortKey: `${keyOf(state.receiver)} ${cluster.name}`,
        })),
    );
    return {
      receivers: {
        items: listed
          .sort(byHealth)
          .slice(0, RECEIVERS_SHOWN)
          .map((state) => buildReceiverCard(viewer, state.cluster, state)),
        total: listed.length,
      },
      coverage: buildCoverageList(viewer, text, page),
      blindSpots: clusters
        .flatMap(({ blindSpots }) => blindSpots)
        .filter(({ source }) => ['cluster', 'Receiver', ...NETWORK_KINDS].includes(source)),
      showCluster: clusters.length > 1,
    };
  },
});
