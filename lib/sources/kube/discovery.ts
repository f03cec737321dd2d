import { kindInfoOf, isFluxKind, KINDS, type Kind } from '@/lib/model/kinds';
import type { KubeApi, Resource } from './api';

/** Picks each kind's API version. Concurrent lookups in one API group share a request. */
export class Discovery {
  private readonly pending = new Map<string, Promise<Resource[]>>();

  constructor(
    private readonly api: KubeApi,
    private readonly signal: AbortSignal,
  ) {}

  /** Returns the API versions in which the cluster serves a kind, with the preferred version first. */
  async resourcesOf(kind: Kind): Promise<Resource[]> {
    const { group, plural, versions } = KINDS[kind];
    const isBuiltIn =
      !group || (!isFluxKind(kind) && kind !== 'HTTPRoute' && !kindInfoOf(kind).isOptional);
    if (isBuiltIn) return [{ apiVersion: group ? `${group}/v1` : 'v1', plural }];

    const served = (await this.resourcesIn(group)).filter((resource) => resource.plural === plural);
    const known = versions.flatMap((version) =>
      served.filter(({ apiVersion }) => apiVersion === `${group}/${version}`),
    );
    return [...new Set([...known, ...served])];
  }

  private resourcesIn(group: string): Promise<Resource[]> {
    const resources =
      this.pending.get(group) ??
      this.api.discover(group, this.signal).finally(() => this.pending.delete(group));
    this.pending.set(group, resources);
    return resources;
  }
}
