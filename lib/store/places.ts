/**
 * A namespace in a cluster, or the cluster itself if `namespace` is null. Permissions are checked for each
 * place, so lists are filtered by place.
 */
export type ClusterNamespace = { cluster: string; namespace: string | null };

/**
 * Returns an SQL condition that is true when the row's cluster and namespace are in the `:places` parameter.
 */
export function isAmongPlaces(namespace: string): string {
  return `cluster || '/' || coalesce(${namespace}, '') IN (SELECT value FROM json_each(:places))`;
}

export function placesParameter(places: readonly ClusterNamespace[]): string {
  return JSON.stringify(places.map(({ cluster, namespace }) => `${cluster}/${namespace ?? ''}`));
}

const SET_ASIDE = '(set aside) ';

/** The label under which a cluster's rows are stored while a different cluster is using its name. */
export function setAsideLabel(id: number): string {
  return `${SET_ASIDE}${id}`;
}

export function isSetAside(cluster: string): boolean {
  return cluster.startsWith(SET_ASIDE);
}
