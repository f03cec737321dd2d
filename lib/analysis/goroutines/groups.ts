import { sumBy } from 'es-toolkit';
import { numeral } from '@/lib/text/words';
import { matchSignature, type Signature } from './signatures';

export type Frame = { function: string; file: string };

/** Public JSON output: fields may be added, never renamed or removed. */
export type Goroutines = { total: number; groups: GoroutineGroup[] };
export type GoroutineGroup = {
  count: number;
  state: string;
  /** The longest wait in the group. */
  waitMinutes: number | null;
  top: string;
  /** The innermost function outside Go's standard library. */
  where: string;
  signature: Signature | null;
  stack: Frame[];
  createdBy: string | null;
};

export type ParsedGoroutine = Pick<
  GoroutineGroup,
  'count' | 'state' | 'waitMinutes' | 'stack' | 'createdBy'
>;

const MAX_GROUPS = 100_000;

/** Only the standard library's import paths have no dot in their first part. */
function isOutsideStandardLibrary(name: string): boolean {
  return /^(?:[^/.]+\.[^/]+\/|main\.)/.test(name);
}

function toGroup(parsed: ParsedGoroutine): GoroutineGroup {
  const { count, state, waitMinutes, stack, createdBy } = parsed;
  const functions = stack.map((frame) => frame.function);
  const top = functions.find((name) => !name.startsWith('runtime.')) ?? functions[0] ?? '';
  const signature = matchSignature({ state, waitMinutes, functions, top });
  return {
    count,
    state,
    waitMinutes,
    top,
    where: functions.find(isOutsideStandardLibrary) ?? top,
    signature,
    stack,
    createdBy,
  };
}

/** Groups goroutines that have the same state and stack, and counts each group. */
export class Grouper {
  private readonly groups = new Map<string, ParsedGoroutine>();

  add(parsed: ParsedGoroutine): void {
    let key = `${parsed.state} ${parsed.createdBy}`;
    for (const frame of parsed.stack) key += `\n${frame.function} ${frame.file}`;
    const group = this.groups.get(key);
    if (group) {
      group.count += parsed.count;
      if ((parsed.waitMinutes ?? -1) > (group.waitMinutes ?? -1))
        group.waitMinutes = parsed.waitMinutes;
    } else if (this.groups.set(key, parsed).size > MAX_GROUPS) {
      throw new Error(`it has more than ${numeral(MAX_GROUPS)} different stacks`);
    }
  }

  /** Returns the groups, largest first. */
  result(): Goroutines {
    const groups = [...this.groups.values()]
      .map(toGroup)
      .sort((a, b) => b.count - a.count || (b.waitMinutes ?? 0) - (a.waitMinutes ?? 0));
    return { total: sumBy(groups, ({ count }) => count), groups };
  }
}

export type MatchedSignature = { signature: Signature; count: number; waitMinutes: number | null };

/** Counts the goroutines that match each known signature, blocked Git operations first. */
export function countSignatures({ groups }: Goroutines): MatchedSignature[] {
  return (['git-clone-blocked', 'ssh-connection', 'manager-shutdown'] as const).flatMap(
    (signature) => {
      const alike = groups.filter((group) => group.signature === signature);
      const count = sumBy(alike, (group) => group.count);
      const longest = alike.reduce((most, { waitMinutes }) => Math.max(most, waitMinutes ?? 0), 0);
      return count > 0 ? [{ signature, count, waitMinutes: longest || null }] : [];
    },
  );
}

/** Removes the module path from a Go function name, leaving for example `ssh.(*mux).loop`. */
export function shortName(name: string): string {
  return name.replace(/^[^([]*\/(?=[^/]+\/v\d+\.)|^[^([]*\//, '');
}
