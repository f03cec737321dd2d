import type { ClusterView } from '@/lib/auth/scope/cluster-view';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { findCluster } from '@/lib/features/clusters';
import { pathOf } from '@/lib/features/paths';
import type { Finding } from '@/lib/model/finding';
import { renderFinding, type RichFinding } from '@/lib/model/rich-finding';
import { deploymentOf, objectOf } from '@/lib/model/snapshot';
import { runsOf, type ObjectRef, type Run } from '@/lib/text/spans';

/** A piece of a finding's text, for a page. An object's name comes with the link to its page. */
export type LinkedRun = Exclude<Run, { object: ObjectRef }> | { text: string; href: string };

/** An object that is gone, or was never there, has no page to link to. */
function hrefOf(cluster: ClusterView | null, object: ObjectRef): string | null {
  if (!cluster) return null;
  const { snapshot, slug } = cluster;
  const found =
    object.kind === 'Deployment' ? deploymentOf(snapshot, object) : objectOf(snapshot, { object });
  return found && pathOf(slug, found);
}

/** Plain pieces that follow each other become one, so that a sentence is whole in the page's HTML. */
function mergeAdjacentText(runs: LinkedRun[]): LinkedRun[] {
  const whole: LinkedRun[] = [];
  for (const run of runs) {
    const last = whole.at(-1);
    if (typeof run === 'string' && typeof last === 'string') whole[whole.length - 1] = last + run;
    else whole.push(run);
  }
  return whole;
}

export function withLinks(viewer: Viewer, finding: RichFinding): Finding<LinkedRun[]> {
  const link = (run: Run): LinkedRun => {
    if (typeof run === 'string' || !('object' in run)) return run;
    const href = hrefOf(
      findCluster(viewer, run.object.cluster ?? finding.object.cluster),
      run.object,
    );
    return href ? { text: run.text, href } : run.text;
  };
  return renderFinding(finding, (text) => mergeAdjacentText(runsOf(text).map(link)));
}
