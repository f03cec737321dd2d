// Finds the container that runs a Flux controller, in a Deployment or in a pod.
import type { ManagerContainer } from '@/lib/model/controller-objects';
import { CONTROLLER_NAMES, isImageController, type ControllerName } from '@/lib/model/kinds';
import { parseQuantity } from '@/lib/text/quantity';
import type { Manifest } from './common';
import { fields, list, text, type Fields } from './fields';
import { parseImageRef } from './image-objects';

const BOOLEAN_FLAGS = ['watch-all-namespaces', 'enable-leader-election', 'no-cross-namespace-refs'];

/** Reads `--name=value` and `--name value`, with `$(VARIABLE)` filled in. The last one wins. */
export function flagValues(container: Fields): Map<string, string> {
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

type ControllerContainer = { controller: ControllerName; container: Fields };

/**
 * Recognises a Flux controller by its name, labels or image. All three are tried because installers use
 * different labels and registry mirrors rename images.
 */
export function identifyController(
  { metadata }: Manifest,
  containers: Fields[],
): ControllerContainer | null {
  const labels = fields(metadata.labels);
  const names = [metadata.name, labels.app, labels['app.kubernetes.io/component']];
  // A cheap early exit, since this runs for every Deployment in the cluster.
  if (
    ![...names, ...containers.map(({ image }) => image)].some((each) =>
      text(each).includes('controller'),
    )
  )
    return null;
  const manager = containers.find(({ name }) => name === 'manager');
  const hasFluxLabel = labels['app.kubernetes.io/part-of'] === 'flux';
  for (const controller of CONTROLLER_NAMES) {
    // Other projects also have a helm-controller or a notification-controller, so those names alone do not
    // identify Flux.
    const isDistinctive = hasFluxLabel || isImageController(controller);
    const byImage = containers.find((container) => {
      const image = parseImageRef(text(container.image)).name;
      const name = `-${image.split('/').at(-1)?.replace(/[._]/g, '-')}-`;
      if (isDistinctive || image.includes('flux')) return name.includes(`-${controller}-`);
      return container === manager && name.startsWith(`-${controller}-`);
    });
    const isNamed = names.includes(controller);
    const container =
      byImage ?? (isNamed && isDistinctive ? (manager ?? containers[0] ?? {}) : null);
    if (container) return { controller, container };
  }
  return null;
}

/** The port of an address such as `:8080`. Null when the flag turns the server off. */
export function portInFlag(container: Fields, flag: string, fallback: number): number | null {
  const address = flagValues(container).get(flag);
  return address ? Number(/:(\d{1,5})$/.exec(address)?.[1]) || null : fallback;
}

export function managerOf({ controller, container }: ControllerContainer): ManagerContainer {
  const { cpu, memory } = fields(fields(container.resources).limits);

  return {
    controller,
    container: text(container.name),
    version: /^v?(\d+\.\d+\.\d+)/.exec(parseImageRef(text(container.image)).tag)?.[1] ?? null,
    limits: { cpu: parseQuantity(text(cpu)) || null, memory: parseQuantity(text(memory)) || null },
    metricsPort: portInFlag(container, 'metrics-addr', 8080),
  };
}
