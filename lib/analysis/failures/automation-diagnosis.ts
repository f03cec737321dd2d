import type { Condition } from '@/lib/model/identity';
import { branchesOf, gitSourceOf, gitTimeoutOf } from '@/lib/model/links';
import { commandOn, dataOf, referenceIn } from '@/lib/model/mentions';
import type { Automation } from '@/lib/model/objects';
import type { Snapshot } from '@/lib/model/snapshot';
import { say, type Text } from '@/lib/text/spans';
import { formatDuration } from '@/lib/text/time';
import { refineAutomationFailure } from './automation-reasons';
import { classifyAutomationFailure, type AutomationCause } from './causes';
import { isAnonymous } from './credentials';
import { applyRefinement, unknownFailure, type Diagnosis } from './diagnosis';

type Facts = {
  source: Text;
  checkout: Text;
  push: Text;
  path: Text;
  timeout: Text;
  message: string;
  reconcile: Text;
};

export const AUTOMATION_DIAGNOSES: Record<AutomationCause, (facts: Facts) => Diagnosis> = {
  'git-auth': ({ source, reconcile }) => ({
    title: 'Git rejects the credentials',
    problem: say`cannot sign in to its Git repository`,
    fix: {
      text: say`Check that the Secret of GitRepository ${source} exists, has not expired and opens this URL. Then reconcile.`,
      command: reconcile,
    },
  }),
  'git-read-only': ({ source, reconcile }) => ({
    title: 'Git credentials are read-only',
    problem: say`can read its Git repository but is not allowed to push`,
    fix: {
      text: say`Give the key or token of GitRepository ${source} write access (flux bootstrap needs --read-write-key). Then reconcile.`,
      command: reconcile,
    },
  }),
  'git-branch-protected': ({ push }) => ({
    title: 'Branch is protected',
    problem: say`is refused by the rules that protect ${push}`,
    fix: {
      text: say`Let Flux's account bypass the protection of ${push}, or set spec.git.push.branch to another branch and merge by pull request.`,
    },
  }),
  'git-push-race': ({ push }) => ({
    title: 'Another push came first',
    problem: say`lost a race with another push to ${push}`,
    fix: {
      text: say`A retry usually wins. If it keeps losing, see whether the Advice page offers to merge the automations that share this branch.`,
    },
    nature: 'routine',
  }),
  'git-timeout': ({ source, timeout }) => ({
    title: 'Git is timing out',
    problem: say`gets no complete answer from Git within ${timeout}`,
    fix: {
      text: say`Check the Git host, and whether the controller is short of CPU. For a large repository, raise spec.timeout on GitRepository ${source}.`,
    },
    nature: 'passing',
  }),
  'git-network': () => ({
    title: 'Git host is unreachable',
    problem: say`cannot keep a connection to its Git host`,
    fix: {
      text: say`Check the Git host's status, then DNS, proxies and egress rules from the controller's pod.`,
    },
    nature: 'passing',
  }),
  'git-rate-limit': () => ({
    title: 'Git host is rate limiting',
    problem: say`is being rate limited by its Git host`,
    fix: {
      text: say`Lengthen the intervals of the automations and GitRepositories that use this account. A long automation interval does not delay new tags.`,
    },
    nature: 'passing',
  }),
  'git-storage': () => ({
    title: 'Git host cannot store the push',
    problem: say`pushes a commit that its Git host cannot store`,
    fix: {
      text: say`Check the repository's size against its quota, and the free space of the Git server.`,
    },
  }),
  'git-protocol': ({ source, message }) => ({
    title: 'Git host gives an unusable answer',
    problem: say`does not get the answer that it expects of a Git server`,
    fix: {
      text: message.includes('shallow')
        ? say`The host takes no push from a shallow clone. Start image-automation-controller with --feature-gates=GitShallowClone=false.`
        : say`Give GitRepository ${source} the exact clone URL, with its .git: a moved repository, a redirect or a sign-in page in front of the host causes this.`,
    },
  }),
  'invalid-file': ({ path }) => ({
    title: 'A marked file cannot be updated',
    problem: say`cannot read or rewrite a YAML file under ${path}`,
    fix: {
      text: say`Correct the file that Flux's message names, or narrow spec.update.path to leave it out. A marker has to follow a plain value, not a list or a map.`,
    },
  }),
  'git-host-key': ({ source, message }) => ({
    title: 'Git host is not trusted',
    problem: say`does not trust the identity that its Git host presents`,
    fix: {
      text: message.includes('x509')
        ? say`Check the host's certificate. For a private authority, add ca.crt to the Secret of GitRepository ${source}.`
        : say`Confirm the host's new key with whoever runs it, then update known_hosts in the Secret of GitRepository ${source}.`,
    },
  }),
  'git-ref-missing': ({ source, checkout }) => ({
    title: 'Branch or tag does not exist',
    problem: say`cannot find ${checkout} in its Git repository`,
    fix: {
      text: say`Create it, or correct spec.git.checkout.ref (or spec.ref on GitRepository ${source}).`,
    },
  }),
  'push-branch-unknown': () => ({
    title: 'No branch to push to',
    problem: say`checks out something other than a branch, so it does not know where to push`,
    fix: {
      text: say`Set spec.git.checkout.ref.branch. Setting only spec.git.push.branch may turn on force-pushing.`,
    },
  }),
  'push-branch-stale': ({ push, checkout }) => ({
    title: 'Push branch is stale',
    problem: say`cannot push, because ${push} has diverged from ${checkout}`,
    fix: {
      text: say`Merge ${push}, and then delete it. The automation creates it again on its next run. Delete it without merging only if all its commits are the automation's.`,
    },
  }),
  'git-worktree': () => ({
    title: 'The checkout does not stay clean',
    problem: say`finds changes in its fresh checkout that it did not make`,
    fix: {
      text: say`Something in the repository differs once it is checked out: usually line endings set by .gitattributes, a symbolic link, a submodule or Git LFS. Commit the files as Git would normalise them (git add --renormalize .), or push to the branch that it checks out.`,
    },
  }),
  'refspec-duplicate': () => ({
    title: 'The refspec pushes nothing new',
    problem: say`pushes the same commit twice, and takes the second push for an error`,
    fix: {
      text: say`Remove spec.git.push.refspec or spec.git.push.branch: they name the same branch. The first push does arrive.`,
    },
  }),
  'disk-full': () => ({
    title: "The controller's disk is full",
    problem: say`cannot check its repository out, because the controller's disk is full`,
    fix: {
      text: say`Give the /tmp volume of image-automation-controller more room, or lower --concurrent. From Flux 2.7, the GitSparseCheckout gate checks out less.`,
    },
  }),
  'source-missing': ({ source }) => ({
    title: 'GitRepository does not exist',
    problem: say`refers to GitRepository ${source}, which does not exist`,
    fix: {
      text: say`Create it, or correct spec.sourceRef. Its namespace defaults to the automation's own.`,
    },
  }),
  'path-missing': ({ path, checkout }) => ({
    title: 'Update path does not exist',
    problem: say`has nothing to update: ${path} is not on ${checkout}`,
    fix: { text: say`Correct spec.update.path. It is relative to the repository's root.` },
  }),
  template: ({ message }) => ({
    title: 'Commit message template is broken',
    problem: say`cannot write its commit message`,
    fix: {
      text: message.includes('removed')
        ? say`Rewrite spec.git.commit.messageTemplate with .Changed; Flux 2.7 removed the field it uses.`
        : say`Correct spec.git.commit.messageTemplate at the place that is named.`,
    },
  }),
  signing: () => ({
    title: 'Commits cannot be signed',
    problem: say`cannot make the signed commit that is required`,
    fix: {
      text: say`Check that spec.git.commit.signingKey names a Secret holding the private key and its passphrase, and that the Git host knows the public key.`,
    },
  }),
  'access-denied': ({ source }) => ({
    title: 'Cross-namespace source is blocked',
    problem: say`may not use GitRepository ${source} from another namespace`,
    fix: {
      text: say`The controller runs with --no-cross-namespace-refs. Create a GitRepository in the automation's namespace.`,
    },
  }),
  'invalid-spec': () => ({
    title: 'Automation spec is invalid',
    problem: say`has a spec that the controller cannot act on`,
    fix: { text: say`Correct the field that is named.` },
  }),
};

export function automationDiagnosis(
  snapshot: Snapshot,
  automation: Automation,
  cause: AutomationCause,
  message = '',
): Diagnosis {
  const { checkout, push } = branchesOf(snapshot, automation);
  return AUTOMATION_DIAGNOSES[cause]({
    source: referenceIn(automation, 'GitRepository', automation.source),
    checkout: checkout ? say`branch ${dataOf(automation, checkout)}` : say`the ref it checks out`,
    push: push ? say`branch ${dataOf(automation, push)}` : say`its branch`,
    path: dataOf(automation, automation.path || './'),
    timeout: formatDuration(gitTimeoutOf(snapshot, automation)),
    message,
    reconcile: commandOn(snapshot, 'reconcile', automation),
  });
}

export function diagnoseAutomation(
  snapshot: Snapshot,
  automation: Automation,
  failure: Pick<Condition, 'reason' | 'message'>,
): { cause: AutomationCause | null; diagnosis: Diagnosis } {
  const { checkout, push } = branchesOf(snapshot, automation);
  const source = gitSourceOf(snapshot, automation);
  const worded = classifyAutomationFailure(failure, push !== checkout);
  // Hosts answer an anonymous push as they do one with a read-only key.
  const cause =
    worded === 'git-read-only' && source && isAnonymous(source) && /^https?:/.test(source.url)
      ? 'git-auth'
      : worded;
  if (!cause) return { cause, diagnosis: unknownFailure('Automation is failing') };
  const diagnosis = automationDiagnosis(snapshot, automation, cause, failure.message);
  return {
    cause,
    diagnosis: applyRefinement(
      diagnosis,
      automation,
      refineAutomationFailure(cause, automation, source, failure.message),
    ),
  };
}
