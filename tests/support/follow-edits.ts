// Simulates a user who follows Tagtrail's instructions exactly. It reads only the displayed text, not the
// data that the text was generated from.
import { parseYaml } from '@/lib/text/yaml';
import { idOfManifest, type Manifest } from './manifests';

type Tree = Record<string, unknown>;

/**
 * Applies one instruction to a manifest, such as `Set spec.interval to '1h'`. A line that is not an
 * instruction is ignored.
 */
export function followStep(manifest: object, line: string) {
  const [, verb, field, yaml] =
    /^(Set|Append to|Delete) (\S+)(?: (?:to|the item) (.+))?$/.exec(line.trim()) ?? [];
  if (!field) return;
  const keys = [...field.matchAll(/\["([^"]+)"\]|\w+/g)].map(([word, quoted]) => quoted ?? word);
  const last = keys.pop()!;
  let parent = manifest as Tree | undefined;
  for (const key of keys)
    parent = (verb === 'Delete' ? parent?.[key] : (parent![key] ??= {})) as Tree | undefined;
  if (verb === 'Delete') return void delete parent?.[last];
  const { value } = parseYaml(`value: ${yaml}`)[0] as Tree;
  parent![last] = verb === 'Set' ? value : [...(parent![last] as unknown[]), value];
}

/** Returns a copy of the manifests with the instructions in `lines` applied. */
export function followEdits(given: Manifest[], lines: string[]): Manifest[] {
  const manifests = new Map(structuredClone(given).map((each) => [idOfManifest(each), each]));
  let edited: Manifest | undefined;
  for (const line of lines) {
    const [, verb, kind, namespace, name] = /^(Edit|Remove) (\w+) (\S+)\/(\S+) /.exec(line) ?? [];
    const id = verb && idOfManifest({ kind, metadata: { namespace, name } } as Manifest);
    if (id && verb === 'Remove') manifests.delete(id);
    else if (id) edited = manifests.get(id);
    else if (line.startsWith('{')) {
      const added = parseYaml(line)[0] as Manifest;
      if (!manifests.has(idOfManifest(added))) manifests.set(idOfManifest(added), added);
    } else if (edited) followStep(edited, line);
  }
  return [...manifests.values()];
}
