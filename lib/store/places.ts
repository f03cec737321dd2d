/** A namespace of a cluster, or with null the cluster itself. Lists are filtered by these, since rights go by them. */
export type ClusterNamespace = { cluster: string; namespace: string | null };

/** SQL that is true when a row's place is among `:places`. */
export function isAmongPlaces(namespace: string): string {
  return `cluster || '/' || coalesce(${namespace}, '') IN (SELECT value FROM json_each(:places))`;
}

export function placesParameter(places: readonly ClusterNamespace[]): string {
  return JSON.stringify(places.map(({ cluster, namespace }) => `${cluster}/${namespace ?? ''}`));
}

const SET_ASIDE = '(set aside) ';

/** What a cluster's rows are stored under while another cluster is using its name. */
export function setAsideLabel(id: number): string {
  return `${SET_ASIDE}${id}`;
}

export function isSetAside(cluster: string): boolean {
  return cluster.startsWith(SET_ASIDE);
}
