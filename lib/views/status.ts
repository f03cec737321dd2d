import { leaseOf } from '@/lib/flux/controllers';
import type { Controller } from '@/lib/flux/model';
import { all, isLive, type Source } from '@/lib/flux/snapshot';
import { unreachableBecause } from '@/lib/rules/blind-spots';
import type { BlindSpot } from '@/lib/rules/finding';
import { describeScope, outagesOf } from '@/lib/rules/outages';
import type { Monitor } from '@/lib/runtime/monitor';
import { formatDuration, formatOptionalTime, formatTime } from '@/lib/text/time';
import type { Health } from './levels';
import { visibleClusters, type Viewer } from './viewer';

export type SourceRow = Pick<Source, 'kind' | 'namespace' | 'apiVersion'> & {
  health: Health;
  objects: number;
  asOf: string | null;
};

export type ControllerRow = {
  name: string;
  namespace: string;
  health: Health;
  version: string | null;
  workers: number;
  maxRetryDelay: string;
  scope: string;
  leaderSince: string | null;
};

export type ClusterStatus = {
  name: string;
  server: string;
  userName: string;
  health: Health;
  clockSkew: string | null;
  blindSpots: BlindSpot[];
  sources: SourceRow[];
  controllers: ControllerRow[];
};

export type StatusPage = {
  clusters: ClusterStatus[];
  server: { version: string; startedAt: string; readOnly: boolean };
  history: { file: string | null; bytes: number; retention: string; error: string | null };
};

const SOURCE_HEALTH: Record<Source['state'], Health> = {
  live: { level: 'healthy', label: 'Watching' },
  syncing: { level: 'pending', label: 'Reading' },
  absent: { level: 'suspended', label: 'Not installed' },
  omitted: { level: 'unknown', label: 'Not included' },
  forbidden: { level: 'unknown', label: 'Not allowed' },
  failing: { level: 'warning', label: 'Retrying' },
};

export function clusterHealth({ isReady, current }: Monitor): Health {
  if (!isReady) return { level: 'pending', label: 'Connecting' };
  if (unreachableBecause(current.snapshot)) return { level: 'critical', label: 'Unreachable' };
  return current.blindSpots.length > 0
    ? { level: 'unknown', label: 'Partly visible' }
    : { level: 'healthy', label: 'Connected' };
}

function controllerHealth({ current }: Monitor, controller: Controller): Health {
  if (outagesOf(current).some((outage) => outage.controller === controller))
    return { level: 'critical', label: 'Down' };
  if (!isLive(current.snapshot, controller)) return { level: 'unknown', label: 'Unknown' };
  return controller.availableReplicas > 0
    ? { level: 'healthy', label: 'Running' }
    : { level: 'pending', label: 'Starting' };
}

function controllerRow(monitor: Monitor, controller: Controller): ControllerRow {
  const { name, namespace, version, flags } = controller;
  const lease = leaseOf(monitor.current.snapshot, controller);
  return {
    name,
    namespace,
    health: controllerHealth(monitor, controller),
    version,
    workers: flags.concurrent,
    maxRetryDelay: formatDuration(flags.maxRetryDelay),
    scope: describeScope(controller),
    leaderSince: formatOptionalTime(lease?.holder ? lease.acquiredAt : null),
  };
}

function clusterStatus({ caller }: Viewer, monitor: Monitor): ClusterStatus {
  const { name, connection, current } = monitor;
  const { snapshot } = current;
  const skew = connection.api.now() - Date.now();
  const sees = (namespace: string | null): boolean => caller.sees(name, namespace);
  return {
    name,
    server: connection.server,
    userName: connection.userName,
    health: clusterHealth(monitor),
    clockSkew:
      Math.abs(skew) < 1000
        ? null
        : `${formatDuration(Math.abs(skew))} ${skew > 0 ? 'ahead of' : 'behind'} this machine`,
    blindSpots: current.blindSpots,
    sources: snapshot.sources
      .filter(({ namespace }) => sees(namespace))
      .map(({ kind, namespace, apiVersion, state, asOf }) => ({
        kind,
        namespace,
        apiVersion,
        health: SOURCE_HEALTH[state],
        objects: all(snapshot, kind).filter(
          (object) =>
            (namespace ?? object.namespace) === object.namespace && sees(object.namespace),
        ).length,
        asOf: formatOptionalTime(asOf),
      })),
    controllers: all(snapshot, 'Deployment')
      .filter(({ namespace }) => sees(namespace))
      .map((controller) => controllerRow(monitor, controller)),
  };
}

export function historyError(viewer: Viewer): string | null {
  return visibleClusters(viewer).find(({ recorder }) => recorder.error)?.recorder.error ?? null;
}

export function statusView(viewer: Viewer): StatusPage {
  const { settings, store, startedAt } = viewer.runtime;
  return {
    clusters: visibleClusters(viewer).map((monitor) => clusterStatus(viewer, monitor)),
    server: {
      version: settings.version,
      startedAt: formatTime(startedAt),
      readOnly: settings.readOnly,
    },
    history: {
      file: settings.isDemo ? null : store.file,
      bytes: store.size,
      retention: formatDuration(settings.retention),
      error: historyError(viewer),
    },
  };
}
