import type { BrokenFile } from '@/lib/analysis/markers/file-facts';
import { findOutageAffecting } from '@/lib/analysis/outages';
import { STAGE_GRACE, isSameCommit } from '@/lib/analysis/trace/stage';
import { findBlockingDependency } from '@/lib/model/dependencies';
import { indexBy } from '@/lib/model/index-by';
import { IMAGE_KINDS } from '@/lib/model/kinds';
import { commandOn, dataOf, kindAndName, listOfObjects, named, nameOf } from '@/lib/model/mentions';
import { keyOf, type Kustomization } from '@/lib/model/objects';
import { conditionEvidence } from '@/lib/model/rich-finding';
import { hasPassedFor, type Snapshot } from '@/lib/model/snapshot';
import { failureOf, isPaused, isWaitingForInput } from '@/lib/model/status';
import { latestArtifactOf, resolveSourceChain } from '@/lib/model/source-chain';
import { say, type Text } from '@/lib/text/spans';
import { count } from '@/lib/text/words';
import type { Rule, Verdict } from './rule';

const ownedBy = indexBy(IMAGE_KINDS, ({ owner }) => (owner ? [keyOf(owner)] : []));

function isApplyOverdue(snapshot: Snapshot, kustomization: Kustomization): boolean {
  const artifact = latestArtifactOf(resolveSourceChain(snapshot, kustomization));

  return (
    !!artifact?.at &&
    !isSameCommit(kustomization.appliedCommit, artifact.commit) &&
    hasPassedFor(snapshot, kustomization, artifact.at + STAGE_GRACE)
  );
}

function reportBrokenFile({
  file,
  line,
  problem,
  detail,
  kustomization,
}: BrokenFile): Verdict<never> {
  const subject = kustomization ?? { kind: 'File', namespace: null, name: file };
  const [name, why] = [dataOf(subject, file), dataOf(subject, detail)];
  const consequence = kustomization
    ? say`Kustomization ${named(kustomization)} cannot be built, so changes to its files would not reach the cluster.`
    : say`Flux cannot apply ${name}, so changes to it would not reach the cluster.`;
  const wording = {
    unreadable: {
      summary: say`${why}, so its objects and markers were not checked.`,
      evidence: [],
      fix: {
        text: say`Give the user who runs Tagtrail permission to read ${name}, or split it into smaller files if it is too large. If it is not part of the repository, add it to .gitignore.`,
      },
    },
    invalid: {
      summary: say`${name} is not valid YAML at line ${line}: ${why}. ${consequence}`,
      evidence: [],
      fix: { text: say`Correct the YAML at line ${line}, or just above it.` },
    },
    build: {
      summary: consequence,
      evidence: [{ label: 'Build error', value: why }],
      fix: { text: say`Fix the build error, then run tagtrail lint again.` },
    },
  };
  return {
    subject,
    facet: file,
    cause: null,
    severity: 'critical',
    title: 'A file cannot be read or built',
    since: null,
    location: { file, line },
    ...wording[problem],
  };
}

export const ownerFailing: Rule<never> = {
  code: 'owner-failing',
  causes: [],
  needs: ['Kustomization'],
  evaluatesManifests: false,
  label: 'Failing',
  blocksApps: false,
  problemKey: () => null,
  incident: null,
  manifestChecks: {
    Cluster: ({ files }) => (files?.broken ?? []).map(reportBrokenFile),
  },
  checks: {
    Kustomization(context, kustomization) {
      const { snapshot } = context;
      const failure = failureOf(kustomization);
      const owned = failure ? ownedBy(snapshot, keyOf(kustomization)) : [];
      if (
        !failure ||
        owned.length === 0 ||
        isPaused(kustomization) ||
        findOutageAffecting(context, kustomization)
      )
        return null;
      // Flux runs health checks after it has applied everything, so the objects were still updated.
      if (failure.reason === 'HealthCheckFailed') return null;
      if (isWaitingForInput(failure) && !isApplyOverdue(snapshot, kustomization)) return null;
      const root = findBlockingDependency(snapshot, kustomization)?.root;
      const rootFailure = root && failureOf(root);
      const why: Text = root ? say`is waiting for ${nameOf(root)}` : say`is failing`;
      return {
        cause: null,
        severity: 'warning',
        title: 'Image automation settings in Git are not being applied',
        summary: say`Kustomization ${named(kustomization)} ${why}, so changes in Git to the ${count(owned.length, 'image automation object')} that it manages do not reach the cluster.`,
        since: null,
        evidence: [
          root && rootFailure
            ? conditionEvidence(root, rootFailure)
            : conditionEvidence(kustomization, failure),
          { label: 'Manages', value: listOfObjects(owned, kindAndName) },
        ],
        fix: {
          text: say`Fix the error in Flux's message, then reconcile the Kustomization.`,
          command: commandOn(snapshot, 'reconcile', root ?? kustomization),
        },
      };
    },
  },
};
