// Helpers for putting object names and cluster data into messages. Each part records the object that it came
// from, so it can be hidden from users who may not see that object.
import { say, type ObjectRef, type Sourced, type Text } from '@/lib/text/spans';
import { formatAge, formatDuration, formatTime, MINUTE, SECOND } from '@/lib/text/time';
import { capitalise, ownWords } from '@/lib/text/words';
import { fluxCommand, type CommandContext } from './commands';
import type { Subject } from './finding';
import type { Ref } from './identity';
import { FLUX_KINDS, isFluxKind, type FluxKind } from './kinds';
import type { DeployTarget } from './workloads';

type Named = Subject | DeployTarget | ObjectRef;

/**
 * A placeholder namespace for data about the whole cluster, such as a count of objects. No real namespace can
 * have this name.
 */
export const EVERY_NAMESPACE = '*';

export function wholeCluster(cluster?: string): ObjectRef {
  return { kind: 'Cluster', namespace: EVERY_NAMESPACE, name: '', ...(cluster && { cluster }) };
}

export function subjectOf(object: Subject | DeployTarget): Subject {
  const { namespace, name } = object;
  return { kind: 'rollout' in object ? object.type : object.kind, namespace, name };
}

function refOf(object: Named): ObjectRef {
  return 'cluster' in object ? object : subjectOf(object);
}

export function refsOf(objects: Named | readonly Named[]): ObjectRef[] {
  return [objects].flat().map(refOf);
}

/**
 * Marks text as having been read from `objects`. A user who may not see all of them gets `otherwise` instead,
 * or `(hidden)` by default.
 */
export function dataOf(
  objects: Named | readonly Named[],
  shown: Text | string,
  otherwise?: Text,
): Sourced {
  return { shown, from: refsOf(objects), ...(otherwise && { otherwise }) };
}

/** Formats an object as `namespace/name`. The name is a link if the object is a Flux object. */
export function named(object: Named): Sourced {
  const ref = refOf(object);
  const text = `${ref.namespace}/${ref.name}`;
  return { shown: isFluxKind(ref.kind) ? { text, object: ref } : text, from: [ref] };
}

/** Names an object at the start of a sentence, for example `Image repository apps/web`. */
export function nameOf(object: Subject | DeployTarget): Text {
  const { kind } = subjectOf(object);
  const noun = isFluxKind(kind)
    ? capitalise(FLUX_KINDS[kind].noun)
    : kind.replace(/^Knative/, 'Knative ');
  return say`${ownWords(noun)} ${named(object)}`;
}

/** Names an object with its Kubernetes kind, for example `ImageRepository apps/web`. */
export function kindAndName(object: Subject | DeployTarget): Text {
  return say`${ownWords(subjectOf(object).kind)} ${named(object)}`;
}

/**
 * Names an object that `owner`'s spec refers to. Anyone who may see `owner` may see this name, since it is in
 * the spec.
 */
export function referenceIn(owner: Subject, kind: string, { namespace, name }: Ref): Sourced {
  const text = `${namespace}/${name}`;
  return dataOf(owner, isFluxKind(kind) ? { text, object: { kind, namespace, name } } : text);
}

/**
 * Names a Flux controller. The name is never hidden, even from users who may not see the controller's
 * namespace.
 */
export function controllerName(controller: Subject): Text {
  return { text: controller.name, object: subjectOf(controller) };
}

/** Lists objects as `a, b, c and 4 more`. Each name is shown only to users who may see that object. */
export function listOfObjects<Object extends Named>(
  objects: readonly Object[],
  describe: (object: Object) => Text | string = named,
  limit = 3,
): Text {
  // Access is granted per namespace, so keeping the first `limit` objects of each namespace is enough to fill
  // the list for any user.
  const counts = new Map<string, number>();
  const kept = objects.filter((object) => {
    const place = `${refOf(object).cluster} ${object.namespace}`;
    counts.set(place, (counts.get(place) ?? 0) + 1);
    return (counts.get(place) ?? 0) <= limit;
  });
  const items = kept.map((object) => dataOf(object, describe(object)));
  return { items, total: objects.length, limit };
}

/**
 * Returns a `flux` command for an object. It contains the object's name, so it is hidden from users who may
 * not see the object.
 */
export function commandOn(
  where: CommandContext,
  verb: string,
  object: Ref & { kind: FluxKind },
): Sourced {
  return dataOf(object, fluxCommand(where, verb, object));
}

/** Formats a time for a finding's evidence, for example `11h 4m ago (2026-01-02T03:04:05Z)`. */
export function describeMoment(at: number, now: number): Text {
  return { text: `${formatDuration(now - at)} ago`, at: formatTime(at - (at % SECOND)) };
}

/**
 * Like `describeMoment`, but in whole minutes, so that long-lived findings need re-evaluating only once a
 * minute. `minute` must come from `thisMinute`.
 */
export function describeMomentByMinute(at: number, minute: number): Text {
  const age = minute - (at - (at % MINUTE));
  return {
    text: age < MINUTE ? 'Under a minute ago' : `${formatAge(age)} ago`,
    at: formatTime(at - (at % SECOND)),
  };
}
