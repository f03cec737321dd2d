// More exact advice than a cause's usual one, from the spec and the words of the message.
import { dataOf, referenceIn } from '@/lib/model/mentions';
import type { Automation, GitRepository } from '@/lib/model/objects';
import { say } from '@/lib/text/spans';
import type { AutomationCause } from './causes';
import {
  explainDisabledFeatureGate,
  explainGitAuthFailure,
  isGitHubApp,
  explainTlsFailure,
  type Refinement,
} from './credentials';

function explainMissingRef(
  { checkoutRefName, checkoutBranch }: Automation,
  source: GitRepository | null,
  message: string,
): Refinement | null {
  if (!/refs\/heads\/master/.test(message) || checkoutBranch === 'master') return null;
  const problem = say`looks for branch master, which does not exist`;
  if (checkoutRefName)
    return {
      problem,
      text: say`Controllers before 1.0.1 (Flux 2.7) ignore spec.git.checkout.ref.name, and fall back to master. Use ref.branch in its place, or upgrade.`,
      ...(checkoutRefName.startsWith('refs/heads/') && {
        patch: {
          spec: {
            git: {
              checkout: {
                ref: { name: null, branch: checkoutRefName.slice('refs/heads/'.length) },
              },
            },
          },
        },
      }),
    };
  return (
    source && {
      problem,
      text: say`With no branch named, Flux takes master. Set spec.git.checkout.ref.branch to the repository's default branch.`,
    }
  );
}

export function refineAutomationFailure(
  cause: AutomationCause,
  automation: Automation,
  source: GitRepository | null,
  message: string,
): Refinement | null {
  const name = referenceIn(automation, 'GitRepository', automation.source);
  switch (cause) {
    case 'git-auth': {
      if (!source) return null;
      const { problem, text } = explainGitAuthFailure(source, name, message);
      const general = say`Ask whoever owns GitRepository ${name} to check its credentials.`;
      return {
        problem: problem && dataOf(source, problem, say`cannot sign in to its Git repository`),
        text: dataOf(source, text, general),
      };
    }
    case 'git-read-only':
      if (/refusing to allow/.test(message))
        return {
          text: say`The commit changes a workflow file. Give the token or GitHub App the workflows permission, or keep .github out of spec.update.path.`,
        };
      if (/archived/.test(message))
        return {
          text: say`The repository is archived. Unarchive it, or point GitRepository ${name} at its successor.`,
        };
      return isGitHubApp(source, message)
        ? {
            text: say`Give the GitHub App write access to Contents, and accept that change on its installation.`,
          }
        : null;
    case 'git-branch-protected':
      if (/GH007|email privacy/.test(message))
        return {
          problem: say`commits under an address that its owner keeps private on GitHub`,
          text: say`Set spec.git.commit.author.email to another address, such as that account's users.noreply.github.com one.`,
        };
      return /does not follow the pattern|VS403702|commit message|author|committer/i.test(message)
        ? {
            problem: say`is refused by the host's rules for commits`,
            text: say`Change spec.git.commit.messageTemplate or spec.git.commit.author to meet the rule that the message names.`,
          }
        : null;
    case 'git-host-key':
      if (/no common algorithm/.test(message))
        return {
          problem: say`shares no SSH algorithm with its Git host`,
          text: say`Allow one that the host offers with --ssh-kex-algos or --ssh-hostkey-algos on image-automation-controller, as on source-controller.`,
        };
      if (/key is unknown/.test(message))
        return {
          text: say`The known_hosts in the Secret of GitRepository ${name} has no line for this host and port. Add one from ssh-keyscan.`,
        };
      return explainTlsFailure(message, say`add that to the Secret of GitRepository ${name}.`);
    case 'git-network':
      return /cannot fetch remote branch/.test(message) &&
        automation.pushBranch === automation.checkoutBranch &&
        automation.pushBranch
        ? {
            problem: say`fails while fetching its push branch, which is the branch that it has just checked out`,
            text: say`Remove spec.git.push.branch: it is not needed, and it causes that second fetch.`,
          }
        : null;
    case 'git-ref-missing':
      return explainMissingRef(automation, source, message);
    case 'push-branch-stale':
      return /could not checkout/.test(message)
        ? {
            problem: say`cannot switch to its push branch, whose files differ too much from the branch that it checks out`,
            text: say`Merge the push branch, and then delete it. The automation creates it again on its next run. Delete it without merging only if all its commits are the automation's.`,
          }
        : null;
    case 'invalid-spec':
      if (/exists; cannot create|refname conflict|directory file conflict/.test(message))
        return {
          problem: say`cannot create its push branch, whose name clashes with another branch`,
          text: say`Git cannot have both a branch called flux and one called flux/updates. Rename spec.git.push.branch.`,
        };
      return explainDisabledFeatureGate(message, 'image-automation-controller');
    default:
      return null;
  }
}
