import { about } from '../support/cases';
import { chain, stoppedAt } from '../support/chain';
import { frozen } from '../support/fleet';
import type { Build } from '../support/manifests';

const conditions = [{ type: 'Progressing', status: 'False', reason: 'ProgressDeadlineExceeded' }];
const FAILING = { status: { updatedReplicas: 1, conditions } };
const SUSPENDED = { spec: { suspend: true } };
const inFreeze = (b: Build, manifests: ReturnType<typeof chain>) =>
  manifests.map((each) =>
    each.kind === 'ImageUpdateAutomation' ? frozen(b, each, 'prod', '30d') : each,
  );

export const failedReleaseHeldCases = about('chain', [
  {
    name: 'a freeze blocks the tag that would replace a failed one',
    objects: (b) =>
      inFreeze(b, chain(b, stoppedAt('committed', { automation: SUSPENDED, workload: FAILING }))),
    expected: ['warning failed-release-held/freeze web'],
    says: [
      'still failing with tag 1.0.0',
      'the freeze of prod',
      'To deploy 1.1.0 and nothing else',
    ],
  },
  {
    name: 'a suspension blocks the tag that would replace a failed one',
    objects: (b) => chain(b, stoppedAt('committed', { automation: SUSPENDED, workload: FAILING })),
    expected: ['warning failed-release-held/suspension web'],
    says: ['flux resume image update web -n apps'],
  },
  {
    name: 'the tag that would replace a failed one waits for a merge',
    objects: (b) =>
      chain(
        b,
        stoppedAt('fetched', {
          automation: { spec: { git: { push: { branch: 'updates' } } } },
          workload: FAILING,
        }),
      ),
    expected: [
      'warning failed-release-held/unmerged web',
      'info update-not-deployed/awaiting-merge web',
    ],
  },
  {
    name: 'a freeze blocks a new tag, and the workload is healthy',
    objects: (b) => inFreeze(b, chain(b, stoppedAt('committed', { automation: SUSPENDED }))),
    expected: [],
  },
  {
    name: 'the advice to roll back says that a suspended automation will not write the pinned tag',
    objects: (b) => chain(b, { automation: SUSPENDED, workload: FAILING }),
    expected: ['warning update-not-deployed/rollout-stuck web'],
    says: ['is suspended and will not write the pinned tag'],
  },
]);
