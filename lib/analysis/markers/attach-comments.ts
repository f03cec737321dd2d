import { isMap, isScalar, isSeq } from 'yaml';
import { findIgnoreSettings } from '@/lib/model/parse/managers';
import { MARKER_LIKE, isBareMarker } from './comment';
import type { LoadedDocument } from './load-documents';
import type { Marker } from './marker';
import type { Token } from './tokens';

/** A comment that looks like a marker. If Flux would not attach it to any value, `fault` explains why. */
export type AttachedComment = {
  line: number;
  comment: string;
  value: string | null;
  fault: string | null;
  object: Marker['object'];
  key: string | null;
  /** The YAML node that contains the value. Values in the same mapping have the same parent. */
  parent: unknown;
};
type Value = { text: string; key: string | null; parent: unknown; isShadowed: boolean };
type Layout = { tokens: Token[]; values: Map<number, Value> };

// How many characters ahead the controller's parser looks for a comment. There is no limit after an
// unquoted value.
const MAX_COMMENT_DISTANCE = 512;

/** Collects every scalar that is a value (not a key), indexed by its start offset. */
function valuesOf(root: unknown): Map<number, Value> {
  const values = new Map<number, Value>();
  const walk = (
    node: unknown,
    parent: unknown,
    isShadowed: boolean,
    name: string | null = null,
  ): void => {
    if (isScalar(node) && node.range && node.range[1] > node.range[0])
      values.set(node.range[0], { text: node.source ?? '', key: name, parent, isShadowed });
    if (isSeq(node)) for (const item of node.items) walk(item, node, isShadowed);
    if (!isMap(node)) return;
    // The controller looks keys up by name, so it finds only the first of several duplicate keys.
    const seen = new Set<string | undefined>();
    for (const { key, value } of node.items) {
      const own = isScalar(key) ? key.source : '';
      walk(value, node, isShadowed || seen.has(own), own);
      seen.add(own);
    }
  };
  walk(root, null, false);
  return values;
}

function valueAt({ tokens, values }: Layout, index: number): Value | undefined {
  return values.get(tokens[index]?.offset ?? -1);
}

function isTrailingComment(tokens: Token[], index: number): boolean {
  const [previous, token] = [tokens[index - 1], tokens[index]];
  if (token?.type !== 'comment' || previous?.lastLine !== token.line) return false;
  return previous.type !== 'seq-item-ind';
}

/** The value at `start`, unless it has a trailing comment, which overrides any comment above it. */
function uncommentedValueFrom(layout: Layout, start: number): Value | undefined {
  const { tokens } = layout;
  let index = tokens[start]?.type === 'seq-item-ind' ? start + 1 : start;
  while (['anchor', 'tag'].includes(tokens[index]?.type ?? '')) index++;
  const after = index + (tokens[index + 1]?.type === 'comma' ? 2 : 1);
  return isTrailingComment(tokens, after) ? undefined : valueAt(layout, index);
}

function valueBeside(layout: Layout, index: number): Value | undefined {
  const [previous, comment] = [layout.tokens[index - 1], layout.tokens[index]];
  if (!previous || !comment) return undefined;
  const { type, offset, source } = previous;
  if (type !== 'scalar' && comment.offset - offset - source.length >= MAX_COMMENT_DISTANCE)
    return undefined;
  if (type === 'anchor' || type === 'tag') return uncommentedValueFrom(layout, index + 1);
  return valueAt(layout, index - (type === 'comma' ? 2 : 1));
}

/**
 * Returns the value on the line below a comment, but only if Go's YAML parser would treat this comment as
 * that value's only comment.
 */
function valueBelow(layout: Layout, index: number): Value | undefined {
  const { tokens } = layout;
  const [comment, next] = [tokens[index], tokens[index + 1]];
  const value = uncommentedValueFrom(layout, index + 1);
  if (!comment || !next || !value) return undefined;

  let first = index;
  while (tokens[first - 1]?.type === 'comment' && !isTrailingComment(tokens, first - 1)) first--;
  const before = first - (isTrailingComment(tokens, first - 1) ? 2 : 1);
  const opensValue = ['map-value-ind', 'seq-item-ind'].includes(tokens[before]?.type ?? '');
  const followsGap = (at: number): boolean =>
    (tokens[at]?.line ?? 0) - (tokens[at - 1]?.lastLine ?? 0) > 1;

  // Comments directly under the previous node and followed by a blank line belong to that node.
  let own = first;
  if (!opensValue && !followsGap(first)) {
    own++;
    while (own <= index + 1 && !followsGap(own)) own++;
    if (own > index + 1) own = first;
  }
  const endsDeeperBlock =
    !opensValue &&
    comment.flowStart === null &&
    comment.column > next.column &&
    valueAt(layout, before)?.parent !== value.parent;
  return own === index && !endsDeeperBlock ? value : undefined;
}

/**
 * Whether a marker on its own line was probably meant to work. A marker that is surrounded by other comments,
 * or follows a comment ending in a colon, is probably only an example.
 */
function looksIntended(tokens: Token[], index: number): boolean {
  const [previous, comment, next] = [tokens[index - 1], tokens[index], tokens[index + 1]];
  if (!comment) return false;
  if (previous?.type === 'comment' && previous.source.trimEnd().endsWith(':')) return false;
  return (
    (previous?.type !== 'comment' && (previous?.lastLine ?? -2) >= comment.line - 1) ||
    (next?.type !== 'comment' && next?.line === comment.line + 1)
  );
}

function describeMisplacement(value: Value | undefined, before: Token | undefined): string | null {
  if (value)
    return value.isShadowed
      ? 'its YAML key is repeated, and Flux reads only the first occurrence'
      : null;
  if (!before) return 'it is not on the same line as the value';
  if (before.type === 'alias')
    return 'it is on a YAML alias, but must be on the value that defines the anchor';
  return before.type === 'flow-map-end' || before.type === 'flow-seq-end'
    ? 'it follows a closing bracket, but must follow a single value'
    : 'it does not follow a value that Flux can update';
}

function objectIn(root: unknown): Marker['object'] {
  const [kind, name] = isMap(root) ? [root.get('kind'), root.getIn(['metadata', 'name'])] : [];
  if (typeof kind !== 'string' || typeof name !== 'string' || !isMap(root)) return null;
  const annotations: unknown = root.getIn(['metadata', 'annotations']);
  const ignoreSettings =
    isMap(annotations) && findIgnoreSettings({ annotations: annotations.toJSON() as unknown });
  return { kind, name, ...(ignoreSettings && { ignoreSettings }) };
}

/** Pairs each marker comment with the value that Go's YAML parser attaches it to. */
export function attachComments({
  root,
  tokens: all,
  firstLine,
}: LoadedDocument): AttachedComment[] {
  const tokens = all.filter(({ type }) => type !== 'space');
  const layout = { tokens, values: valuesOf(root) };
  return tokens.flatMap(({ type, source, line }, index): AttachedComment[] => {
    if (type !== 'comment' || !MARKER_LIKE.test(source)) return [];
    const isTrailing = isTrailingComment(tokens, index);
    if (!isTrailing && !isBareMarker(source)) return [];

    const value = isTrailing ? valueBeside(layout, index) : valueBelow(layout, index);
    if (!isTrailing && !value && !looksIntended(tokens, index)) return [];
    const fault = describeMisplacement(value, isTrailing ? tokens[index - 1] : undefined);
    return [
      {
        line: firstLine + line,
        comment: source,
        value: value?.text ?? null,
        fault,
        object: objectIn(root),
        key: value?.key ?? null,
        parent: value?.parent,
      },
    ];
  });
}
