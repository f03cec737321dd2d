// Combines the `scanned` and `selected` steps, both of which image-reflector-controller performs.
import { type Context } from '@/lib/analysis/context';
import { describeRejectedEdit } from '@/lib/analysis/failures/rejected-edits';
import { repositoryOf } from '@/lib/model/links';
import type { App, ImageRepository } from '@/lib/model/objects';
import { say } from '@/lib/text/spans';
import { describeDeletedTag } from './presence-words';
import { type Step } from './stage';
import { presenceOf, type TraceInput } from './trace-input';
import { findScannedStep } from './scanned';
import { findSelectedStep } from './selected';

/** Builds the `scanned` step and the `selected` step. */
export function buildRegistrySteps(input: TraceInput): Step[] {
  const { context, policy } = input;
  const repository = repositoryOf(context.snapshot, policy);
  const scan = withRejectedEdit(context, repository, findScannedStep(input));
  const selection = buildSelectedStep(input, scan);
  const presence = presenceOf(input);
  if (!presence || !repository) return [scan, selection];
  if (selection.state === 'done' && !presence.isInRegistry) {
    const detail = describeDeletedTag(input, repository, presence);
    return [{ ...scan, state: 'done', tag: input.wanted.tag, detail }, selection];
  }
  if (scan.state !== 'waiting' || selection.state !== 'blocked') return [scan, selection];
  const condition = presence.isInRegistry ? 'once it is scanned' : 'even if it is pushed';
  const detail = say`The policy will not select this tag ${condition}. ${selection.detail}`;
  return [
    { ...scan, isSideIssue: true },
    { ...selection, detail },
  ];
}

function withRejectedEdit(
  context: Context,
  object: App | ImageRepository | null,
  found: Step,
): Step {
  const rejection = object && describeRejectedEdit(context, object);
  if (!rejection) return found;
  // Where the tag is held up, the rejected edit is the likeliest cause, so it comes first.
  const detail =
    found.state === 'done' ? say`${found.detail} ${rejection}` : say`${rejection} ${found.detail}`;
  return { ...found, detail };
}

export function buildSelectedStep(input: TraceInput, scan: Step): Step {
  return withRejectedEdit(input.context, input.policy, findSelectedStep(input, scan));
}
