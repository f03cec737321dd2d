// The internal form of a finding, which rules produce and incidents store. Its text is spans, so that it can be
// filtered for each caller before it becomes a public `Finding`.
import { cached } from '@/lib/model/tracking/cached';
import {
  HIDDEN,
  plain,
  visiblePart,
  type ObjectRef,
  type CanSeeObject,
  type Text,
} from '@/lib/text/spans';
import type { BlindSpot, ClusterSubject, Finding, FindingHead, Fix, Subject } from './finding';
import type { Condition } from './identity';
import { dataOf, EVERY_NAMESPACE, refsOf } from './mentions';
import { idOf } from './objects';

/** The label is shown only along with the value, so it may quote the same objects. */
export type RichEvidence = { label: string; value: Text };

/** A change to make in Git, and every object that it quotes. */
export type FixChange = Pick<Fix, 'patch' | 'edits' | 'manifests'> & {
  from: ObjectRef[];
  /** The tag that the patch rolls an app back to. */
  pinTo?: string;
};

export type RichFix = { text: Text; command?: Text; change?: FixChange };

export type RichFinding = FindingHead & {
  /** The namespaces that `owner` was read in, if not only its object's. */
  ownerFrom?: string[];
  summary: Text;
  evidence: RichEvidence[];
  fix: RichFix;
};

/** `namespaces` says who may read the message at all; its spans can hide more. */
export type RichBlindSpot = Omit<BlindSpot, 'message'> & { message: Text | string };

/** A merge patch for a finding's own object. `others` are the objects that it names besides. */
export function patchOf(
  object: Subject,
  patch: object,
  others: readonly Subject[] = [],
): FixChange {
  return { patch, from: refsOf([object, ...others]) };
}

/** Null when its summary is hidden, as when it is only about other people's objects. */
export function visibleFinding(finding: RichFinding, sees: CanSeeObject): RichFinding | null {
  const { holder, fix, ownerFrom = [], ...rest } = finding;
  const summary = sees(finding.object) ? visiblePart(finding.summary, sees) : null;
  if (summary === null) return null;
  const command = fix.command && visiblePart(fix.command, sees);
  return {
    ...rest,
    ...(!ownerFrom.every((namespace) =>
      sees({ kind: 'Namespace', namespace, name: namespace }),
    ) && { owner: null }),
    summary,
    evidence: finding.evidence.flatMap(({ label, value }) => {
      const shown = visiblePart(value, sees);
      return shown === null ? [] : [{ label, value: shown }];
    }),
    fix: {
      text: visiblePart(fix.text, sees) ?? HIDDEN,
      ...(command && { command }),
      ...(fix.change?.from.every(sees) && { change: fix.change }),
    },
    ...(holder && sees(holder) && { holder }),
  };
}

/** The objects other than the finding's own that a whole line of evidence is read from. */
function sourcesOf({ object }: RichFinding, value: Text): ClusterSubject[] {
  const refs = typeof value === 'object' && 'shown' in value ? value.from : [];
  return refs
    .map(({ cluster = object.cluster, kind, namespace, name }) => ({
      cluster,
      kind,
      namespace,
      name,
    }))
    .filter((each) => each.namespace !== EVERY_NAMESPACE)
    .filter((each) => each.cluster !== object.cluster || idOf(each) !== idOf(object));
}

export function renderFinding<Prose>(
  finding: RichFinding,
  render: (text: Text) => Prose,
): Finding<Prose> {
  const { text, command, change: { patch, edits, manifests } = {} } = finding.fix;
  const own = { ...finding };
  delete own.ownerFrom;
  return {
    ...own,
    summary: render(finding.summary),
    evidence: finding.evidence.map(({ label, value }) => {
      const from = sourcesOf(finding, value);
      return { label, value: render(value), ...(from.length > 0 && { from }) };
    }),
    fix: {
      text: render(text),
      ...(command && { command: plain(command) }),
      ...(patch && { patch }),
      ...(edits && { edits }),
      ...(manifests && { manifests }),
    },
  };
}

export const plainFinding = cached((finding: RichFinding): Finding =>
  renderFinding(finding, plain),
);

export function plainBlindSpot(spot: RichBlindSpot): BlindSpot {
  return { ...spot, message: plain(spot.message) };
}

export function conditionEvidence(
  object: Subject,
  { reason, message }: Pick<Condition, 'reason' | 'message'>,
): RichEvidence {
  return {
    label: `Flux says (${reason || 'no reason'})`,
    value: dataOf(object, { text: message, form: 'message' }),
  };
}
