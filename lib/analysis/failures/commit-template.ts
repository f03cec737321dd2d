// Finds the mistakes in a commit message template that can be detected without running Go's template engine.

const ACTION = /\{\{-?\s*((?:"(?:[^"\\\n]|\\.)*"|`[^`]*`|\/\*[^]*?\*\/|[^"`])*?)\s*-?\}\}/y;
const FIELDS = ['AutomationObject', 'Changed', 'Updated', 'Values'];
const OPENERS = ['if', 'range', 'with', 'define', 'block'];

/** Describes the first mistake in the template, or returns null if none is found. */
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
    // Fields can be checked only at the top level or inside `if`. Other blocks change what `.` refers to.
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
