// The spans in which a sentence names an object or quotes its data.
import { say, type ObjectRef, type Sourced, type Text } from '@/lib/text/spans';
import { formatAge, formatDuration, formatTime, MINUTE, SECOND } from '@/lib/text/time';
import { capitalise, ownWords } from '@/lib/text/words';
import { fluxCommand, type CommandContext } from './commands';
import type { Subject } from './finding';
import type { Ref } from './identity';
import { FLUX_KINDS, isFluxKind, type FluxKind } from './kinds';
import type { DeployTarget } from './workloads';

type Named = Subject | DeployTarget | ObjectRef;

/** Stands for every object of a cluster, as in a count of them. Never a namespace's name. */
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

/** Text that was read from objects. Whoever may not see them all gets `otherwise`, or `(hidden)`. */
export function dataOf(
  objects: Named | readonly Named[],
  shown: Text | string,
  otherwise?: Text,
): Sourced {
  return { shown, from: refsOf(objects), ...(otherwise && { otherwise }) };
}

/** `namespace/name`, as a link if it is a Flux object. */
export function named(object: Named): Sourced {
  const ref = refOf(object);
  const text = `${ref.namespace}/${ref.name}`;
  return { shown: isFluxKind(ref.kind) ? { text, object: ref } : text, from: [ref] };
}

/** For the start of a sentence, as in `Image repository apps/web`. */
export function nameOf(object: Subject | DeployTarget): Text {
  const { kind } = subjectOf(object);
  const noun = isFluxKind(kind)
    ? capitalise(FLUX_KINDS[kind].noun)
    : kind.replace(/^Knative/, 'Knative ');
  return say`${ownWords(noun)} ${named(object)}`;
}

/** As in `ImageRepository apps/web`. */
export function kindAndName(object: Subject | DeployTarget): Text {
  return say`${ownWords(subjectOf(object).kind)} ${named(object)}`;
}

/** A name that an object's own spec gives, which is no secret from those who see that spec. */
export function referenceIn(owner: Subject, kind: string, { namespace, name }: Ref): Sourced {
  const text = `${namespace}/${name}`;
  return dataOf(owner, isFluxKind(kind) ? { text, object: { kind, namespace, name } } : text);
}

/** Everyone is told the name of the Flux controller that serves their objects. */
export function controllerName(controller: Subject): Text {
  return { text: controller.name, object: subjectOf(controller) };
}

/** `a, b, c and 4 more`, where each is shown only to those who see its object. */
export function listOfObjects<Object extends Named>(
  objects: readonly Object[],
  describe: (object: Object) => Text | string = named,
  limit = 3,
): Text {
  // Access is by namespace, so keeping the first `limit` of each namespace is enough for any reader.
  const counts = new Map<string, number>();
  const kept = objects.filter((object) => {
    const place = `${refOf(object).cluster} ${object.namespace}`;
    counts.set(place, (counts.get(place) ?? 0) + 1);
    return (counts.get(place) ?? 0) <= limit;
  });
  const items = kept.map((object) => dataOf(object, describe(object)));
  return { items, total: objects.length, limit };
}

/** A `flux` command, which names its object. */
export function commandOn(
  where: CommandContext,
  verb: string,
  object: Ref & { kind: FluxKind },
): Sourced {
  return dataOf(object, fluxCommand(where, verb, object));
}

/** A time for evidence, as in `11h 4m ago (2026-01-02T03:04:05Z)`. */
export function describeMoment(at: number, now: number): Text {
  return { text: `${formatDuration(now - at)} ago`, at: formatTime(at - (at % SECOND)) };
}

/** `moment` in whole minutes, for findings that are many and last long. `minute` is from `thisMinute`. */
export function describeMomentByMinute(at: number, minute: number): Text {
  const age = minute - (at - (at % MINUTE));
  return {
    text: age < MINUTE ? 'Under a minute ago' : `${formatAge(age)} ago`,
    at: formatTime(at - (at % SECOND)),
  };
}
