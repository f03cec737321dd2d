import { HttpApi } from '@/lib/kube/http-api';
import { findTargets, type KubeconfigOptions } from '@/lib/kube/kubeconfig';
import { redact } from '@/lib/text/redact';
import type { Connection } from './monitor';

export type ClusterOptions = KubeconfigOptions & { namespaces: string[] };

/** Empty when there is neither a kubeconfig nor an in-cluster account. Nothing is dialled yet. */
export function connectionsFor(options: ClusterOptions): Connection[] {
  return findTargets(options).map((target) => ({
    name: target.name,
    context: target.context,
    server: redact(target.cluster.server),
    userName: target.user.as ?? target.userName,
    namespaces: options.namespaces,
    api: new HttpApi(target, () => {
      const contexts = target.context ? [target.context] : [];
      return findTargets({ ...options, contexts })[0] ?? target;
    }),
  }));
}
