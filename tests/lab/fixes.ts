// Applies a finding's suggested Git changes directly to a test cluster.
import type { Finding } from '@/lib/model/finding';
import type { Manifest } from '../support/manifests';
import type { Cluster } from './cluster';

export function hasChanges({ fix }: Finding) {
  return Boolean(fix.patch ?? fix.edits ?? fix.manifests);
}

export async function applyFix(cluster: Cluster, { object, fix }: Finding) {
  for (const edit of fix.patch ? [{ object, patch: fix.patch }] : (fix.edits ?? [])) {
    const manifest = cluster.manifestOf(edit.object);
    await (edit.patch ? cluster.patch(manifest, edit.patch) : cluster.delete(manifest));
  }
  await cluster.create(...((fix.manifests ?? []) as Manifest[]));
}
