// Parses a dump's text into YAML or JSON documents, with limits on nesting and aliases.
import { numeral } from '@/lib/text/words';
import { MAX_NESTING_DEPTH, parseYaml } from '@/lib/text/yaml';

/** Limits YAML alias expansion. A file may expand to one value for each character, plus this many values. */
const MAX_ALIASED_VALUES = 5_000_000;

/**
 * Splits text into its top-level JSON values, since `jq '.items[]'` and appending with `>>` write several in
 * a row.
 */
function splitJson(text: string): string[] | null {
  const values: string[] = [];
  let [depth, start, inString] = [0, 0, false];
  for (let index = 0; index < text.length; index += 1) {
    const character = text.charAt(index);
    if (inString) {
      if (character === '\\') index += 1;
      else inString = character !== '"';
    } else if (character === '{' || character === '[') {
      if (depth === 0) start = index;
      if ((depth += 1) > MAX_NESTING_DEPTH)
        throw new Error(`nested more than ${MAX_NESTING_DEPTH} levels deep`);
    } else if (depth === 0) {
      if (character.trim()) return null;
    } else if (character === '}' || character === ']') {
      if ((depth -= 1) === 0) values.push(text.slice(start, index + 1));
    } else {
      inString = character === '"';
    }
  }
  if (depth > 0) throw new Error('the JSON is cut off before its end');
  return values;
}

function parseJson(text: string): unknown[] | null {
  try {
    return splitJson(text)?.map((value): unknown => JSON.parse(value)) ?? null;
  } catch (error) {
    // Invalid JSON may still be flow-style YAML. If it is not, the YAML parser gives an error with a line
    // number.
    if (error instanceof SyntaxError) return null;
    throw error;
  }
}

function parseYamlDocuments(text: string): unknown[] {
  try {
    return parseYaml(text);
  } catch (error) {
    // `kubectl get -o yaml >> file` appends documents without a `---` separator. Each document begins with
    // apiVersion, so insert a separator there and try again.
    if (!String(error).includes('duplicated mapping key')) throw error;
    try {
      return parseYaml(text.replace(/^apiVersion:/gm, '---\n$&'));
    } catch {
      throw error;
    }
  }
}

/** Aliases are parsed as shared references, so a small file can describe a huge or cyclic tree. */
function refuseAliasBombs(documents: unknown[], textLength: number): void {
  let budget = textLength + MAX_ALIASED_VALUES;
  const visit = (value: unknown, depth: number): void => {
    if ((budget -= 1) < 0) {
      throw new Error(`its aliases expand to more than ${numeral(MAX_ALIASED_VALUES)} values`);
    }
    if (depth > MAX_NESTING_DEPTH)
      throw new Error(`its aliases nest more than ${MAX_NESTING_DEPTH} levels deep`);
    if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return;
    for (const item of Object.values(value)) visit(item, depth + 1);
  };
  visit(documents, 0);
}

export function parseDocuments(text: string): unknown[] {
  if (text.includes('\0')) throw new Error('it is not text; if it is an archive, unpack it first');
  const json = /^\s*[{[]/.test(text) ? parseJson(text) : null;
  if (json) return json;
  const documents = parseYamlDocuments(text);
  if (text.includes('*')) refuseAliasBombs(documents, text.length);
  return documents;
}
