// Replaces the general advice for an automation's failure with more specific advice, when the spec or the
// error message reveals more.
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
      text: say`Before version 1.0.1 (Flux 2.7), image-automation-controller ignores spec.git.checkout.ref.name and checks out master. Use spec.git.checkout.ref.branch instead, or upgrade Flux.`,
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
      text: say`Flux uses master when no branch is specified. Set spec.git.checkout.ref.branch to the repository's default branch.`,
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
          text: say`The repository is archived. Unarchive it, or point GitRepository ${name} at the repository that replaced it.`,
        };
      return isGitHubApp(source, message)
        ? {
            text: say`Give the GitHub App write access to Contents, and then approve the new permission in the settings of the App's installation.`,
          }
        : null;
    case 'git-branch-protected':
      if (/GH007|email privacy/.test(message))
        return {
          problem: say`cannot push, because its commit author's email address is marked as private on GitHub`,
          text: say`Set spec.git.commit.author.email to another address, such as the account's users.noreply.github.com address.`,
        };
      return /does not follow the pattern|VS403702|commit message|author|committer/i.test(message)
        ? {
            problem: say`cannot push, because its commit breaks one of the Git host's commit rules`,
            text: say`Change spec.git.commit.messageTemplate or spec.git.commit.author to satisfy the rule named in Flux's error message.`,
          }
        : null;
    case 'git-host-key':
      if (/no common algorithm/.test(message))
        return {
          problem: say`has no SSH algorithm in common with its Git host`,
          text: say`Set --ssh-kex-algos or --ssh-hostkey-algos on image-automation-controller to an algorithm that the Git host supports. Use the same setting as on source-controller.`,
        };
      if (/key is unknown/.test(message))
        return {
          text: say`In the Secret of GitRepository ${name}, known_hosts has no entry for this Git host and port. Run ssh-keyscan for the host, and add its output to known_hosts.`,
        };
      return explainTlsFailure(message, say`the Secret of GitRepository ${name}`);
    case 'git-network':
      return /cannot fetch remote branch/.test(message) &&
        automation.pushBranch === automation.checkoutBranch &&
        automation.pushBranch
        ? {
            problem: say`fails while fetching its push branch, which is the same branch that it has just checked out`,
            text: say`Remove spec.git.push.branch. The field is not needed when it matches the checkout branch, and it causes the extra fetch that is failing.`,
          }
        : null;
    case 'git-ref-missing':
      return explainMissingRef(automation, source, message);
    case 'push-branch-stale':
      return /could not checkout/.test(message)
        ? {
            problem: say`cannot switch to its push branch, whose files differ too much from the branch that it checks out`,
            text: say`Merge the push branch, and then delete it. The automation recreates the branch on its next run. You can delete the branch without merging only if the automation made all of its commits.`,
          }
        : null;
    case 'invalid-spec':
      if (/exists; cannot create|refname conflict|directory file conflict/.test(message))
        return {
          problem: say`cannot create its push branch, whose name clashes with another branch`,
          text: say`Git does not allow one branch name to be a folder of another, such as flux and flux/updates. Rename spec.git.push.branch.`,
        };
      return explainDisabledFeatureGate(message, 'image-automation-controller');
    default:
      return null;
  }
}
