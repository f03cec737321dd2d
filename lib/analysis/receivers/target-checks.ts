// Whether triggering a Receiver's targets has the effect that was meant.
import { acceptsActions } from '@/lib/model/controllers';
import {
  policiesFedBy,
  findCandidateReceivers,
  repositoriesOf,
  repositoryOf,
  targetsOf,
} from '@/lib/model/links';
import { commandOn, kindAndName, listOfObjects } from '@/lib/model/mentions';
import type { FluxObject, Receiver } from '@/lib/model/objects';
import { patchOf, type RichFix } from '@/lib/model/rich-finding';
import type { Snapshot } from '@/lib/model/snapshot';
import { cachedPair, isEquivalent } from '@/lib/model/tracking/cached';
import { say, type Text } from '@/lib/text/spans';
import { buildResourceEntry } from './api-versions';
import type { Fault } from './check';
import { entryFaults, type ReceiverEntry } from './entry-checks';

const targetsIn = cachedPair(
  (snapshot: Snapshot, receiver: Receiver) => new Set(targetsOf(snapshot, receiver)),
  isEquivalent,
);

/** The Receivers that name an object, whether or not a webhook would get through. */
export function receiversOf(snapshot: Snapshot, object: FluxObject): Receiver[] {
  return findCandidateReceivers(snapshot, object).filter((each) =>
    targetsIn(snapshot, each).has(object),
  );
}

const namesOf = (objects: FluxObject[]): Text => listOfObjects(objects, kindAndName);

/** The image repositories that a downstream target needs scanned, if no Receiver scans any. */
function findUntriggeredRepositories(
  snapshot: Snapshot,
  object: FluxObject,
  followsGit: boolean,
): FluxObject[] {
  // Triggering these is useful without a scan: a policy that follows a digest, or an automation after a Git push.
  const upstream =
    object.kind === 'ImagePolicy' && !object.followsDigest
      ? [repositoryOf(snapshot, object) ?? []].flat()
      : object.kind === 'ImageUpdateAutomation' && !followsGit
        ? repositoriesOf(snapshot, object)
        : [];
  return upstream.some((repository) => receiversOf(snapshot, repository).length > 0)
    ? []
    : upstream;
}

function suspendedFault(snapshot: Snapshot, receiver: Receiver, paused: FluxObject[]): Fault {
  // A command is given only for a target that nobody holds on purpose, in the Receiver's own namespace.
  const resumable = paused.find(
    ({ namespace, suspension, freezes }) =>
      namespace === receiver.namespace &&
      !suspension?.reason &&
      !suspension?.until &&
      freezes.length === 0,
  );
  return {
    id: 'target-suspended',
    problem: say`answers 200 but has no effect on ${namesOf(paused)}, which ${paused.length > 1 ? 'are' : 'is'} suspended`,
    evidence: [{ label: 'Suspended', value: namesOf(paused) }],
    fix: {
      text: say`Webhooks take effect again when the target's owner resumes it. Resume it only when the reason for the suspension has passed.`,
      ...(resumable && { command: commandOn(snapshot, 'resume', resumable) }),
    },
  };
}

/** The faults of a Receiver's `spec.resources`: in the entries themselves, and in what they reach. */
export function targetFaults(
  snapshot: Snapshot,
  receiver: Receiver,
  entries: readonly ReceiverEntry[],
  reached: FluxObject[],
): Fault[] {
  const followsGit = reached.some(({ kind }) => kind === 'GitRepository');
  const unscanned = [
    ...new Set(
      reached.flatMap((object) => findUntriggeredRepositories(snapshot, object, followsGit)),
    ),
  ];
  const waiting = reached
    .flatMap((object) => (object.kind === 'ImageRepository' ? policiesFedBy(snapshot, object) : []))
    .filter(
      (policy) =>
        policy.followsDigest &&
        acceptsActions(policy) &&
        receiversOf(snapshot, policy).length === 0,
    );
  // A target in another namespace may be another tenant's, and can make the Receiver answer 500.
  const isLocal = ({ namespace }: FluxObject): boolean => namespace === receiver.namespace;
  // Each fix replaces the whole list. They all give the same list, so that no fix undoes another.
  const resources = [
    ...entries.map(({ target, fault }) => ({ ...target.written, ...fault?.repair })),
    ...[...unscanned, ...waiting]
      .filter(isLocal)
      .map((each) => buildResourceEntry(snapshot, receiver, each)),
  ];
  const change = patchOf(receiver, { spec: { resources } });
  const adding = (objects: FluxObject[], text: Text): RichFix => ({
    text: objects.every(isLocal)
      ? text
      : say`${text} For an object in another namespace, use a Receiver in that namespace.`,
    ...(objects.some(isLocal) && { change }),
  });

  const faults = entryFaults(receiver, entries, change);
  const paused = reached.filter(({ suspended }) => suspended);
  if (paused.length > 0) faults.push(suspendedFault(snapshot, receiver, paused));
  if (unscanned.length > 0) {
    faults.push({
      id: 'target-downstream-only',
      problem: say`triggers a policy or an automation, and neither of those looks for new tags`,
      evidence: [{ label: 'Not triggered', value: namesOf(unscanned) }],
      fix: adding(
        unscanned,
        say`Target the ImageRepository. A new tag then starts the policy and the automation by itself.`,
      ),
    });
  }
  if (waiting.length > 0) {
    faults.push({
      id: 'digest-policy-untriggered',
      problem: say`starts a scan, but a tag that is pushed again changes no tag list, so the policy that follows its digest is not woken`,
      evidence: [{ label: 'Follows a digest', value: namesOf(waiting) }],
      fix: adding(waiting, say`Target the ImagePolicy as well.`),
    });
  }
  return faults;
}
