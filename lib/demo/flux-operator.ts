// A simulated Flux Operator, with one app that is deployed without Git.
import { FLUX_KINDS } from '@/lib/model/kinds';
import { fields } from '@/lib/model/parse/fields';
import { MINUTE } from '@/lib/text/time';
import { buildCondition } from './flux-builders';
import { Reconcile, succeeded } from './status-writer';
import { replicaCounts, workloadSpec } from './workload-builders';
import type { World } from './world';

const { suspendAnnotation } = FLUX_KINDS.ResourceSetInputProvider;

const KIND = 'ResourceSetInputProvider';
const APP = { namespace: 'ranking', name: 'notebooks' };
const IMAGE = 'registry.example.com/ranking/notebooks';
const TAG = '4.2.1';

export function scanProvider(world: World): void {
  const reconcile = new Reconcile(world, KIND, APP);
  if (fields(fields(reconcile.object.metadata).annotations)[suspendAnnotation] === 'disabled')
    return;
  // As in the real operator, the message differs for each scan. That updates the Ready condition's timestamp,
  // which Tagtrail reads as the time of the last scan.
  reconcile.finish(
    succeeded(`Reconciliation finished in ${Math.round(world.now % 997)}ms`, {
      exportedInputs: [{ id: '1', tag: TAG }],
    }),
  );
}

/** `liveAt` is when periodic scans begin. */
export function addGitlessApp(world: World, liveAt: number): void {
  world.put(KIND, APP, {
    spec: {
      type: 'OCIArtifactTag',
      url: `oci://${IMAGE}`,
      filter: { semver: '>=4.0.0', limit: 1 },
    },
  });
  world.put('ResourceSet', APP, {
    spec: { inputsFrom: [{ kind: KIND, name: APP.name }] },
    status: {
      observedGeneration: 1,
      conditions: [
        buildCondition(
          'Ready',
          'True',
          'ReconciliationSucceeded',
          'Reconciliation finished in 90ms',
          world.stamp(),
        ),
      ],
    },
  });
  const group = 'resourceset.fluxcd.controlplane.io';
  world.put('Deployment', APP, {
    metadata: { labels: { [`${group}/name`]: APP.name, [`${group}/namespace`]: APP.namespace } },
    spec: workloadSpec('Deployment', APP.name, 1, {
      containers: [{ name: APP.name, image: `${IMAGE}:${TAG}` }],
    }),
    status: { ...replicaCounts(1), updatedReplicas: 1 },
  });
  const keepScanning = (): void => {
    scanProvider(world);
    world.after(5 * MINUTE, keepScanning);
  };
  scanProvider(world);
  world.at(liveAt, keepScanning);
}
