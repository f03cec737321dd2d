// Finds the mistakes in a commit message template that need no Go to see.

const ACTION = /\{\{-?\s*((?:"(?:[^"\\\n]|\\.)*"|`[^`]*`|\/\*[^]*?\*\/|[^"`])*?)\s*-?\}\}/y;
const FIELDS = ['AutomationObject', 'Changed', 'Updated', 'Values'];
const OPENERS = ['if', 'range', 'with', 'define', 'block'];

/** Null when nothing is seen to be wrong. */
export function findTemplateError(template: string): string | null {
  const open: string[] = [];
  for (
    let start = template.indexOf('{{');
    start >= 0;
    start = template.indexOf('{{', ACTION.lastIndex)
  ) {
    ACTION.lastIndex = start;
    const code = ACTION.exec(template)?.[1]?.replace(
      /"(?:[^"\\]|\\.)*"|`[^`]*`|\/\*[^]*?\*\//g,
      '""',
    );
    if (code === undefined || code.includes('{{'))
      return 'The template has a {{ with no closing }}.';
    const word = /^\w+/.exec(code)?.[0] ?? '';
    // Inside any block but `if`, the dot is something else.
    const fields = open.every((each) => each === 'if')
      ? [...code.matchAll(/(?<![\w)$])\.([A-Za-z]\w*)/g)]
      : [];
    const unknown = fields.find(([, name = '']) => !FIELDS.includes(name));
    if (unknown)
      return `The template uses the field ${unknown[0]}, which does not exist. The available fields are .AutomationObject, .Changed and .Values.`;
    if (OPENERS.includes(word)) open.push(word);
    if (word === 'end' && !open.pop())
      return 'The template has an {{ end }} with no block to close.';
  }
  return open.length > 0 ? `The template's {{ ${open.at(-1)} }} block has no {{ end }}.` : null;
}
