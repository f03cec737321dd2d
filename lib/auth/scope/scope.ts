import { NOBODY, type Caller } from '@/lib/auth/caller';
import { EVERY_NAMESPACE } from '@/lib/model/mentions';
import { visibleFinding, type RichFinding } from '@/lib/model/rich-finding';
import { isSetAside } from '@/lib/store/places';
import { HIDDEN, visiblePart, type ObjectRef, type Text } from '@/lib/text/spans';
import type { Services } from './services';

/** What one caller may see of one cluster, and the filters that follow from it. */
export class Scope {
  /** Nobody, for a cluster whose name another has taken. */
  readonly caller: Caller;
  /** They see every namespace of this cluster. */
  readonly seesWholeCluster: boolean;
  /** They see every namespace of every cluster, so nothing needs filtering. */
  private readonly seesAllClusters: boolean;

  constructor(
    services: Pick<Services, 'clusters'>,
    caller: Caller,
    readonly cluster: string,
  ) {
    this.caller = isSetAside(cluster) ? NOBODY : caller;
    this.seesWholeCluster = this.caller.seesAllOf(cluster);
    this.seesAllClusters =
      this.seesWholeCluster && services.clusters.every(({ name }) => caller.seesAllOf(name));
  }

  /** A null namespace stands for the cluster itself, which anyone sees who sees a part of it. */
  sees = (object: Pick<ObjectRef, 'namespace'> & Partial<ObjectRef>): boolean => {
    const { cluster = this.cluster, namespace } = object;
    if (this.caller.seesAllOf(cluster)) return true;
    return namespace !== EVERY_NAMESPACE && this.caller.sees(cluster, namespace);
  };

  text(text: Text | string): Text | string {
    return this.seesAllClusters ? text : (visiblePart(text, this.sees) ?? HIDDEN);
  }

  finding(finding: RichFinding): RichFinding | null {
    return this.seesAllClusters ? finding : visibleFinding(finding, this.sees);
  }

  findings(findings: RichFinding[]): RichFinding[] {
    return this.seesAllClusters ? findings : findings.flatMap((each) => this.finding(each) ?? []);
  }
}

/** The scope for what is stored under a name. Until a watched cluster is identified, that may be another's. */
export function storedScope(
  services: Pick<Services, 'clusters'>,
  caller: Caller,
  cluster: string,
): Scope {
  const isWithheld = services.clusters.some(
    ({ name, isIdentified }) => name === cluster && !isIdentified,
  );
  return new Scope(services, isWithheld ? NOBODY : caller, cluster);
}

/** Stored records can be of clusters that are no longer watched, so this takes any name. */
export type ScopeOf = (cluster: string) => Scope;
