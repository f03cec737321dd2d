import { kindOf } from '@/lib/model/kinds';
import type { ClusterObject } from '@/lib/model/objects';
import { parseObject } from '@/lib/model/parse';
import { fields, isFields, text, type Fields } from '@/lib/model/parse/fields';

export type DumpedObject = { object: ClusterObject; resourceVersion: number };

function notAnObject(value: unknown, place: string): Error {
  if (isFields(value)) {
    const hint =
      'items' in value ? '; it looks like a List that was cut off before its kind field' : '';
    return new Error(
      `${place} has no apiVersion and kind, so it is not a Kubernetes object${hint}`,
    );
  }
  const isTable = typeof value === 'string' && /^(NAMESPACE|NAME)\s/.test(value);
  return new Error(
    `${place} is ${isTable ? 'a table' : 'not a Kubernetes object'}; create the dump with kubectl get -o yaml or -o json`,
  );
}

/** Yields every object in a document. The document may be a single object, a List or an array. */
function* manifestsIn(value: unknown, place: string, inherited: Fields = {}): Generator<Fields> {
  if (value === null || value === undefined) return;
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries())
      yield* manifestsIn(item, `${place}, item ${index + 1}`, inherited);
    return;
  }
  const manifest = { ...inherited, ...fields(value) };
  const [apiVersion, kind] = [text(manifest.apiVersion), text(manifest.kind)];
  if (!isFields(value) || !apiVersion || !kind) throw notAnObject(value, place);
  if (kind === 'Status' && manifest.status === 'Failure') {
    throw new Error(`${place} is an error from the API server, not a dump`);
  }
  if (kind.endsWith('List') && 'items' in manifest) {
    // The items of a typed list such as PodList have no `kind` field, so it is derived from the list's kind.
    yield* manifestsIn(
      manifest.items,
      place,
      kind === 'List' ? {} : { apiVersion, kind: kind.slice(0, -4) },
    );
  } else if (kindOf(apiVersion, kind) && !text(fields(manifest.metadata).name)) {
    throw new Error(`${place} is a ${kind} with no metadata.name`);
  } else {
    yield manifest;
  }
}

/** Parses the objects whose kinds Tagtrail uses, and skips the other kinds. */
export function parseDumpObjects(documents: unknown[]): DumpedObject[] {
  const manifests = documents.flatMap((document, index) => [
    ...manifestsIn(document, `document ${index + 1}`),
  ]);
  return manifests.flatMap((manifest) => {
    const kind = kindOf(text(manifest.apiVersion), text(manifest.kind));
    const object = kind && parseObject(kind, manifest);
    return object
      ? [{ object, resourceVersion: Number(fields(manifest.metadata).resourceVersion) || 0 }]
      : [];
  });
}
