import { restartCommand } from '@/lib/analysis/health/restart-command';
import type { ClusterView } from '@/lib/auth/scope/cluster-view';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { kubectl } from '@/lib/model/commands';
import type { Controller } from '@/lib/model/controller-objects';
import type { ControllerName } from '@/lib/model/kinds';
import { leaderOf } from '@/lib/model/pods';
import { findControllerRefusal, permissionsFor, type ControllerTarget } from './controller-target';

const RESTART_EFFECTS: Record<ControllerName, string> = {
  'image-automation-controller':
    'Git clones and pushes in progress are cancelled. The new pod runs every automation as soon as it starts, so no update is lost.',
  'image-reflector-controller':
    'Scans in progress are cancelled. Unless the controller’s tag database is on a persistent volume, every image is scanned again, which counts against registry rate limits.',
  'source-controller':
    'Fetches in progress are cancelled, and nothing can be applied until every source has been fetched again.',
  'kustomize-controller':
    'Applies and health checks in progress are cancelled. The new pod applies every Kustomization again.',
  'helm-controller':
    'A Helm install or upgrade in progress is interrupted. Its release then stays pending until the new pod unlocks it.',
  'notification-controller': 'Webhooks and alerts that arrive before the new pod is up are lost.',
};

/** The data that a page needs to show the buttons that restart a controller and capture its goroutine dump. */
export type ControllerControls = {
  target: ControllerTarget;
  restartEffect: string;
  busyWorkers: number;
  actions: Record<'restart' | 'capture', { command: string; refusal: string | null }>;
};

export function buildControllerControls(
  { server }: Viewer,
  cluster: ClusterView,
  controller: Controller,
): ControllerControls {
  const { snapshot } = cluster;
  const { kind, namespace, name, metricsPort } = controller;
  const pod = leaderOf(snapshot, controller)?.name ?? '';
  const refusal = (action: 'restart' | 'capture'): string | null =>
    findControllerRefusal(server.readOnly, snapshot, controller, action) ??
    cluster.explainMissingPermission(...permissionsFor(action, { namespace, name: pod }));
  const profile = `/api/v1/namespaces/${namespace}/pods/${pod}:${metricsPort}/proxy/debug/pprof/goroutine?debug=2`;
  return {
    target: { cluster: cluster.name, kind, namespace, name, pod },
    restartEffect: RESTART_EFFECTS[controller.controller],
    busyWorkers: cluster.controllers.busyWorkersOf(controller),
    actions: {
      restart: { command: restartCommand(snapshot, controller), refusal: refusal('restart') },
      capture: {
        command: kubectl(snapshot, namespace, 'get', '--raw', profile),
        refusal: refusal('capture'),
      },
    },
  };
}
