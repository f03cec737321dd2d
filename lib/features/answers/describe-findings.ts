// Describes findings and their fixes in a tool's answer.
import { formatFileLine } from '@/lib/analysis/destinations/marker-lookup';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { presentFindings } from '@/lib/features/changes/with-diffs';
import { describeChanges } from '@/lib/model/field-edits';
import { listEnvironments, type Finding } from '@/lib/model/finding';
import { type RichFinding } from '@/lib/model/rich-finding';
import { listOf } from '@/lib/text/words';
import { type Line } from './lines';

export function describeFinding({
  severity,
  code,
  cause,
  summary,
  object,
  fix,
  location,
  accepted,
  muted,
}: Finding): Line[] {
  const marks = [severity, accepted && 'accepted', muted && 'muted'].filter(Boolean).join(', ');
  return [
    `- [${marks}] ${code}${cause ? `/${cause}` : ''}: ${summary}${location ? ` (${formatFileLine(location)})` : ''}`,
    `  Fix: ${fix.text}${fix.command ? ` Command: ${fix.command}` : ''}`,
    ...describeChanges({ object, fix }).map((line) => `  ${line}`),
    ...(fix.diff ? [{ diff: fix.diff }] : []),
    ...(fix.checkoutCommand ? [`  Or run in a checkout: ${fix.checkoutCommand}`] : []),
  ];
}

export function describeFindings(viewer: Viewer, findings: RichFinding[]): Line[] {
  return presentFindings(viewer, findings).flatMap(describeFinding);
}

/** Describes a problem's first finding, and names the objects of the others. */
export function describeProblem(viewer: Viewer, findings: RichFinding[]): Line[] {
  const [first, ...others] = findings;
  if (!first) return [];
  const names = new Set(others.map(({ object }) => `${object.namespace}/${object.name}`));
  const environments = listEnvironments(findings);
  return [
    ...describeFindings(viewer, [first]),
    ...(names.size > 0 ? [`  The same problem affects ${listOf([...names])}.`] : []),
    ...(environments.length > 0 ? [`  Environments: ${environments.join(', ')}`] : []),
  ];
}
