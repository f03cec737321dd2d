import { isMap, isScalar, isSeq, parseDocument, type YAMLMap } from 'yaml';
import { firstRefusedByGo, isToleratedByGo } from './go-dialect';
import { reindent } from './reindent';
import { countLineBreaks, type Token } from './tokens';

export type LoadedDocument = { root: unknown; tokens: Token[]; firstLine: number };
/** Why the controller skips a file. */
export type SkipReason = { why: string };

const SEPARATOR = /\n---([^\n]*)\n/g;
const UNPRINTABLE = /[^\t\n\x20-\x7e\x85\xa0-\ufffd]/;
const OPTIONS = {
  schema: 'failsafe',
  resolveKnownTags: false,
  uniqueKeys: false,
  prettyErrors: false,
} as const;

/** Thrown when a file is too large or complex to predict how the controller's parser would read it. */
export class UnreadableFile extends Error {}

function invalidAt(line: number): SkipReason {
  return { why: `the file is not valid YAML at line ${line}` };
}

function isNull(node: unknown): boolean {
  if (!isScalar(node)) return node == null;
  return node.type === 'PLAIN' && /^(|~|null|Null|NULL)$/.test(node.source ?? '');
}

function isList(root: YAMLMap): boolean {
  const kind = root.get('kind');
  return (kind === 'List' || kind === 'ResourceList') && root.has('items');
}

/**
 * Explains why a document is not a valid object, or returns null if it is valid. The controller adds
 * annotations to every document, and fails on a document that cannot have them.
 */
function whyNoObject(root: unknown): string | null {
  if (isNull(root)) return null;
  if (!isMap(root)) return `is ${isSeq(root) ? 'a list' : 'plain text'}, not an object`;
  const metadata = root.get('metadata', true);
  if (isNull(metadata)) return null;
  if (!isMap(metadata)) return 'has metadata that is not a plain mapping';
  const annotations = metadata.get('annotations', true);
  return isSeq(annotations) && annotations.items.length > 0
    ? 'has metadata.annotations that is a list instead of a mapping'
    : null;
}

function load(source: string, firstLine: number): LoadedDocument | SkipReason {
  const lineAt = (text: string, offset: number): number =>
    firstLine + countLineBreaks(text.slice(0, offset));
  const unprintable = source.search(UNPRINTABLE);
  if (unprintable >= 0) return invalidAt(lineAt(source, unprintable));

  const { text, tokens, isComplete } = reindent(source);
  if (!isComplete) throw new UnreadableFile();
  const { contents: root, errors, range } = parseDocument(text, OPTIONS);
  if (errors.some(({ code }) => code === 'RESOURCE_EXHAUSTION')) throw new UnreadableFile();
  // In Go's parser, an indented document ends at the first unindented line. The rest is ignored.
  const startsIndented = isMap(root) && !root.flow && text[root.range[0] - 1] === ' ';
  const end = startsIndented ? root.range[2] : Infinity;
  const error = errors.find((found) => found.pos[0] < end && !isToleratedByGo(found));
  if (error) return invalidAt(lineAt(text, error.pos[0]));
  const refused = firstRefusedByGo(tokens.filter(({ offset }) => offset < range[2]));
  if (refused) return invalidAt(firstLine + refused.line);

  const why = whyNoObject(root);
  return why ? { why: `the document at line ${firstLine} ${why}` } : { root, tokens, firstLine };
}

/** Loads a file as the controller does: one bad document makes it skip the whole file. */
export function loadDocuments(text: string): LoadedDocument[] | SkipReason {
  const documents: LoadedDocument[] = [];
  let [start, firstLine] = [0, 1];
  // The controller splits the text at every line that starts with `---`, before any parsing.
  for (const separator of [...text.matchAll(SEPARATOR), null]) {
    const source = text.slice(start, separator ? separator.index + 1 : undefined);
    const loaded = load(source, firstLine);
    if ('why' in loaded) return loaded;
    documents.push(loaded);
    if (!separator) break;

    const separatorLine = firstLine + countLineBreaks(source);
    if (!/^\s*(#|$)/.test(separator[1] ?? ''))
      return {
        why: `the document separator (---) at line ${separatorLine} is followed by text that is not a comment`,
      };
    [start, firstLine] = [separator.index + separator[0].length, separatorLine + 1];
  }

  const only = documents.length === 1 ? documents[0]?.root : null;
  return isMap(only) && isList(only)
    ? { why: 'the file contains a List object, and Flux does not update the items in a List' }
    : documents;
}
