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

/** Whether labels or annotations tell kustomize-controller not to update an object. */
export function isIgnoredByFlux(metadata: Fields): boolean {
  const mark = (key: string): string =>
    text(fields(metadata.annotations)[key] ?? fields(metadata.labels)[key]);
  return (
    mark('kustomize.toolkit.fluxcd.io/reconcile') === 'disabled' ||
    /^(ignore|ifnotpresent)$/i.test(mark('kustomize.toolkit.fluxcd.io/ssa'))
  );
}
