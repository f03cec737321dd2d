import type { YAMLError } from 'yaml';
import type { Token } from './tokens';

/** Whether the controller's Go parser accepts this error, even though the YAML specification does not. */
export function isToleratedByGo({ code, message }: YAMLError): boolean {
  if (code === 'BAD_DQ_ESCAPE') return message.endsWith("\\'");
  return code === 'MULTIPLE_DOCS' || message.startsWith('Comments must be separated');
}

function isMisplacedTab(tokens: Token[], index: number): boolean {
  const [previous, space, next] = [tokens[index - 1], tokens[index], tokens[index + 1]];
  if (!space?.source.includes('\t') || space.flowStart !== null) return false;
  if (previous?.type === 'seq-item-ind' && previous.line === space.line) return true;
  const beforePrevious = tokens[index - (tokens[index - 2]?.type === 'space' ? 3 : 2)];
  const followsCommentLine =
    previous?.type === 'comment' && beforePrevious?.lastLine !== previous.line;
  const isAmongComments = followsCommentLine && ['comment', 'space'].includes(next?.type ?? '');
  return space.column === 0 && space.source.startsWith('\t') && !isAmongComments;
}

/** The first token that the YAML specification allows but the controller's Go parser rejects. */
export function firstRefusedByGo(tokens: Token[]): Token | undefined {
  const anchors = new Set<string>();
  const hasExplicitKeys = tokens.some(({ type }) => type === 'explicit-key-ind');
  return tokens.find(({ type, source, column, flowStart }, index) => {
    if (type === 'space') return isMisplacedTab(tokens, index);
    if (type === 'scalar') return flowStart !== null && source.includes('?');
    if (type === 'double-quoted-scalar') return source.replaceAll('\\\\', '').includes('\\/');
    if (type === 'map-value-ind') return column === 0 && flowStart === null && !hasExplicitKeys;
    if (type !== 'anchor' && type !== 'alias') return false;
    const name = /^.([\w-]+)(?:$|[?:,%@`])/.exec(source)?.[1];
    if (name && type === 'anchor') anchors.add(name);
    return !name || !anchors.has(name);
  });
}
