// Reads `managedFields`, which says who last wrote each field of an object.
import type { IgnoreSetting } from '@/lib/model/workloads';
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

/** Lists the annotations and labels that tell kustomize-controller not to update an object. Undefined if there are none. */
export function findIgnoreSettings(metadata: Fields): IgnoreSetting[] | undefined {
  const found = IGNORING_VALUES.flatMap(([key, pattern]): IgnoreSetting[] => {
    const annotation = fields(metadata.annotations)[key];
    const value = text(annotation ?? fields(metadata.labels)[key]);
    return pattern.test(value) ? [{ type: annotation ? 'annotation' : 'label', key, value }] : [];
  });
  return found.length > 0 ? found : undefined;
}

export function isIgnoredByFlux(metadata: Fields): boolean {
  return findIgnoreSettings(metadata) !== undefined;
}
