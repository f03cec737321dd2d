/** Whoever a page, an API answer or an action is for. Every read and every write takes one. */
export type Caller = {
  /** The name that goes into the audit log. */
  nameOn(cluster: string): string;
  /** A null namespace is the cluster itself. */
  sees(cluster: string, namespace: string | null): boolean;
};

/** The person at this machine, who has the rights of the kubeconfig's user. */
export function localCaller(clusters: readonly { name: string; userName: string }[]): Caller {
  return {
    nameOn: (cluster) => clusters.find(({ name }) => name === cluster)?.userName ?? 'unknown',
    sees: () => true,
  };
}
