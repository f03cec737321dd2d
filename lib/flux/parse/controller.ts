import { createHash } from 'node:crypto';
import { MINUTE, parseDuration } from '@/lib/text/time';
import { CONTROLLER_NAMES, type ControllerName } from '../kinds';
import type { Controller, ControllerFlags } from '../model';
import { parseSelector } from '../selector';
import { condition, identity, type Manifest } from './common';
import { fields, integer, list, text, textMap, type Fields } from './fields';
import { parseImageRef } from './image-objects';

export const DEFAULT_FLAGS: ControllerFlags = {
  concurrent: 4,
  minRetryDelay: 750,
  maxRetryDelay: 15 * MINUTE,
  allNamespaces: true,
  shard: null,
  leaderElection: false,
};

const BOOLEAN_FLAGS = ['watch-all-namespaces', 'enable-leader-election'];

/** Reads `--name=value` and `--name value`, with `$(VARIABLE)` filled in. The last one wins. */
function flagValues(container: Fields): Map<string, string> {
  const variables = list(container.env).map(fields);
  const args = [...list(container.command), ...list(container.args)].map((arg) =>
    text(arg).replace(/\$\((\w+)\)/g, (whole: string, name: string) => {
      return text(variables.find((variable) => variable.name === name)?.value) || whole;
    }),
  );
  const values = new Map<string, string>();
  args.forEach((arg, index) => {
    const [, name, value] = /^--([\w-]+)(?:=(.*))?$/s.exec(arg) ?? [];
    if (name)
      values.set(name, value ?? (BOOLEAN_FLAGS.includes(name) ? 'true' : text(args[index + 1])));
  });
  return values;
}

function flagsOf(container: Fields, controller: ControllerName): ControllerFlags {
  const values = flagValues(container);
  const isOn = (name: string, fallback: boolean): boolean =>
    values.has(name) ? /^(1|t|true)$/i.test(values.get(name) ?? '') : fallback;
  const delay = (name: string): number | null => parseDuration(values.get(name) ?? '');
  const concurrent = Number(values.get('concurrent'));
  const defaultConcurrent = controller === 'source-controller' ? 2 : DEFAULT_FLAGS.concurrent;
  return {
    concurrent: Number.isInteger(concurrent) && concurrent > 0 ? concurrent : defaultConcurrent,
    minRetryDelay: delay('min-retry-delay') ?? DEFAULT_FLAGS.minRetryDelay,
    maxRetryDelay: delay('max-retry-delay') ?? DEFAULT_FLAGS.maxRetryDelay,
    allNamespaces: isOn('watch-all-namespaces', DEFAULT_FLAGS.allNamespaces),
    shard: values.get('watch-label-selector') || null,
    leaderElection: isOn('enable-leader-election', DEFAULT_FLAGS.leaderElection),
  };
}

type Identified = { controller: ControllerName; container: Fields };

/** Installers label their controllers differently, and mirrors rename images, so try both. */
function identify({ metadata }: Manifest, containers: Fields[]): Identified | null {
  const labels = fields(metadata.labels);
  const manager = containers.find(({ name }) => name === 'manager');
  const saysFlux = labels['app.kubernetes.io/part-of'] === 'flux';
  for (const controller of CONTROLLER_NAMES) {
    // Other projects have a helm-controller or a notification-controller too.
    const isDistinctive = saysFlux || controller.startsWith('image-');
    const byImage = containers.find((container) => {
      const image = parseImageRef(text(container.image)).name;
      const isFluxBuild = isDistinctive || container === manager || image.includes('flux');
      return isFluxBuild && image.split('/').at(-1)?.includes(controller);
    });
    const isNamed =
      metadata.name === controller || labels['app.kubernetes.io/component'] === controller;
    const container =
      byImage ?? (isNamed && isDistinctive ? (manager ?? containers[0] ?? {}) : null);
    if (container) return { controller, container };
  }
  return null;
}

function leaseNameOf(controller: ControllerName, shard: string | null): string {
  const suffix = shard ? `-${createHash('sha256').update(shard).digest('hex').slice(0, 8)}` : '';
  return `${controller}-leader-election${suffix}`;
}

function complaintOf(status: Fields): string | null {
  const failure = condition(status, 'ReplicaFailure');
  if (failure?.status === 'True') return failure.message;
  const progress = condition(status, 'Progressing');
  return progress?.status === 'False' ? progress.message : null;
}

export function parseController(manifest: Manifest): Controller | null {
  const { spec, status } = manifest;
  const containers = list(fields(fields(spec.template).spec).containers).map(fields);
  const found = identify(manifest, containers);
  if (!found) return null;

  const { controller, container } = found;
  const own = identity(manifest);
  const flags = flagsOf(container, controller);
  const runtimeNamespace = list(container.env)
    .map(fields)
    .find(({ name }) => name === 'RUNTIME_NAMESPACE')?.value;
  return {
    ...own,
    kind: 'Deployment',
    controller,
    version: /^v?(\d+\.\d+\.\d+)/.exec(parseImageRef(text(container.image)).tag)?.[1] ?? null,
    flags,
    watchNamespace: flags.allNamespaces ? null : text(runtimeNamespace) || own.namespace,
    shardSelector: parseSelector(flags.shard ?? '') ?? [],
    leaseName: leaseNameOf(controller, flags.shard),
    podLabels: textMap(fields(spec.selector).matchLabels),
    replicas: integer(spec.replicas) ?? 1,
    availableReplicas: integer(status.availableReplicas) ?? integer(status.readyReplicas) ?? 0,
    available: condition(status, 'Available'),
    complaint: complaintOf(status),
  };
}
