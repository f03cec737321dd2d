import type { ClusterView } from '@/lib/auth/scope/cluster-view';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { findCluster } from '@/lib/features/clusters';
import { pathOf } from '@/lib/features/paths';
import type { Finding } from '@/lib/model/finding';
import { renderFinding, type RichFinding } from '@/lib/model/rich-finding';
import { deploymentOf, objectOf } from '@/lib/model/snapshot';
import { runsOf, type ObjectRef, type Run } from '@/lib/text/spans';

/**
 * A fragment of a finding's text, ready for display. A fragment that names an object has a link to the
 * object's page.
 */
export type LinkedRun = Exclude<Run, { object: ObjectRef }> | { text: string; href: string };

/** Returns the path of an object's page, or null if the object does not exist. */
function hrefOf(cluster: ClusterView | null, object: ObjectRef): string | null {
  if (!cluster) return null;
  const { snapshot, slug } = cluster;
  const found =
    object.kind === 'Deployment' ? deploymentOf(snapshot, object) : objectOf(snapshot, { object });
  return found && pathOf(slug, found);
}

/** Merges adjacent plain-text fragments, so that a sentence is not split into several text nodes in the HTML. */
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
