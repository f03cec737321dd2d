// Reads `managedFields`, which says who last wrote each field of an object.
import { fields, list, text, time, type Fields } from './fields';

export type FieldManager = { name: string; at: number | null; isStatus: boolean; owned: Fields };

export function managersOf(metadata: Fields): FieldManager[] {
  return list(metadata.managedFields).map((item) => {
    const { manager, subresource, time: at, fieldsV1 } = fields(item);
    return {
      name: text(manager),
      at: time(at),
      isStatus: subresource === 'status',
      owned: fields(fieldsV1),
    };
  });
}

export function ownsAnnotation({ owned }: FieldManager, key: string): boolean {
  return Boolean(fields(fields(owned['f:metadata'])['f:annotations'])[`f:${key}`]);
}

const IGNORING_VALUES = Object.entries({
  'kustomize.toolkit.fluxcd.io/reconcile': /^disabled$/,
  'kustomize.toolkit.fluxcd.io/ssa': /^(ignore|ifnotpresent)$/i,
});

/** Lists the keys of the labels and annotations that tell kustomize-controller not to update an object. Undefined if there are none. */
export function findIgnoringKeys(metadata: Fields): string[] | undefined {
  const keys = IGNORING_VALUES.filter(([key, pattern]) =>
    pattern.test(text(fields(metadata.annotations)[key] ?? fields(metadata.labels)[key])),
  );
  return keys.length > 0 ? keys.map(([key]) => key) : undefined;
}

export function isIgnoredByFlux(metadata: Fields): boolean {
  return findIgnoringKeys(metadata) !== undefined;
}
