import type { Evidence, Finding } from '@/lib/model/finding';
import { dataOf, refsOf, subjectOf, wholeCluster } from '@/lib/model/mentions';
import type { RichFinding } from '@/lib/model/rich-finding';
import type { ObjectRef, Text } from '@/lib/text/spans';
import { ownWords } from '@/lib/text/words';
import type { Mentions } from './mentions';

// Version 1 of the database stored a finding's text as plain strings. This converts each string to pieces that
// name the object they came from, so that whatever was hidden from a tenant stays hidden.

/**
 * A placeholder for text whose source object was not stored. The migration to version 3 looks that object up
 * among the stored objects, and replaces the placeholder.
 */
export type LookedUpRef = ObjectRef & { lookUp: 'repository-of-policy' | 'git-repository-by-url' };

function refsOfEvidence(
  { label, value, from }: Evidence,
  { object, holder }: Finding,
): (ObjectRef | LookedUpRef)[] {
  if (from)
    return from.map(({ cluster, ...subject }) =>
      cluster === object.cluster ? subject : { ...subject, cluster },
    );
  if (label === 'Compare') return [holder ?? wholeCluster()];
  if (label === 'Git repository')
    return [
      { kind: 'GitRepository', namespace: null, name: value, lookUp: 'git-repository-by-url' },
    ];
  const quotesScan = label.startsWith('Tags scanned') || label === 'Passed over';
  return quotesScan ? [{ ...subjectOf(object), lookUp: 'repository-of-policy' }] : [];
}

function convertValue({ label, value }: Evidence, spansOf: (text: string) => Text): Text {
  const [, age, at] = /^(.* ago) \((\d{4}-[\d\-T:]+Z)\)$/.exec(value) ?? [];
  if (age && at) return { text: age, at };
  if (label === 'Compare') return { text: value, form: 'url' };
  if (label === 'Reason') return ownWords(value);
  const spans = spansOf(value);
  return label.startsWith('Flux says') && typeof spans === 'string'
    ? { text: value, form: 'message' }
    : spans;
}

export function convertFinding(finding: Finding, mentions: Mentions): RichFinding {
  const { object, holder, title, fix } = finding;
  const spansOf = (text: string): Text => {
    const spans = mentions.inText(text, [object.namespace]);
    return typeof spans === 'string' ? ownWords(spans) : spans;
  };
  const withHolder = (text: string, otherwise: string): Text =>
    holder ? dataOf(holder, spansOf(text), ownWords(otherwise)) : spansOf(text);

  const { command, patch, edits, manifests } = fix;
  const commandNamespace = / -n (\S+)/.exec(command ?? '')?.[1];
  const fixRefs: ObjectRef[] = [
    ...(holder ? [holder] : []),
    ...(commandNamespace ? [{ kind: '', namespace: commandNamespace, name: '' }] : []),
    ...refsOf((edits ?? []).map((edit) => edit.object)),
  ];
  const summary = withHolder(
    finding.summary,
    `${title} for ${object.namespace}/${object.name}. The cause lies in a namespace that you may not see.`,
  );
  return {
    ...finding,
    summary: finding.code === 'competing-writers' ? withoutRivals(finding, summary) : summary,
    evidence: finding.evidence.map((line) => {
      const [from, value] = [refsOfEvidence(line, finding), convertValue(line, spansOf)];
      return { label: line.label, value: from.length > 0 ? { shown: value, from } : value };
    }),
    fix: {
      text: withHolder(fix.text, 'Ask whoever runs Flux on this cluster.'),
      ...(command && { command: { shown: command, from: fixRefs } }),
      ...((patch ?? edits ?? manifests) && { change: { patch, edits, manifests, from: fixRefs } }),
    },
  };
}

/**
 * Adds a fallback to a `competing-writers` summary, which names or counts other automations that may be on
 * other clusters. A viewer who may not see those automations gets the fallback, in which a general phrase
 * replaces their names or their number.
 */
function withoutRivals(finding: Finding, summary: Text): Text {
  const rivals =
    finding.cause === 'same-branch'
      ? [wholeCluster()]
      : finding.evidence.flatMap((line) => refsOfEvidence(line, finding));
  const others = finding.cause === 'same-branch' ? 'others' : 'an automation that you may not see';
  return dataOf(
    rivals,
    summary,
    ownWords(finding.summary.replace(/(?<= same (?:lines|branch) as ).*(?=\. When )/, others)),
  );
}
