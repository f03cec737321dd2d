// A template tag for HTML. Every interpolated value is escaped, unless it was itself created with this tag.

export type Markup = { readonly markup: string };
type Value = Markup | string | number | null | false | readonly Value[];

function render(value: Value): string {
  if (value === null || value === false) return '';
  if (typeof value !== 'object')
    return String(value).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
  return 'markup' in value ? value.markup : value.map(render).join('');
}

export function markup(parts: TemplateStringsArray, ...values: Value[]): Markup {
  return { markup: parts.map((part, index) => part + render(values[index] ?? null)).join('') };
}
