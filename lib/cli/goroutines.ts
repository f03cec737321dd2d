import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import {
  shortName,
  countSignatures,
  type Goroutines,
  type GoroutineGroup,
} from '@/lib/analysis/goroutines/groups';
import { LARGEST_DUMP, parseDump, TOO_LARGE } from '@/lib/analysis/goroutines/parse-dump';
import { SIGNATURES, UNKNOWN_STATE } from '@/lib/analysis/goroutines/signatures';
import { toReadError, displayNameOfFile, STANDARD_INPUT } from '@/lib/sources/dump/read-dump';
import { decodeStream } from '@/lib/text/decode';
import { formatDuration, MINUTE } from '@/lib/text/time';
import { count, numeral } from '@/lib/text/words';
import { printable } from './format-finding';
import type { GoroutinesOptions } from './goroutines-command';

const GROUPS_SHOWN = 15;
const WAITS_SHOWN = 5;

async function read(file: string): Promise<Goroutines> {
  try {
    if (file === STANDARD_INPUT) return await parseDump(decodeStream(process.stdin));
    if ((await stat(file)).size > LARGEST_DUMP) throw new Error(TOO_LARGE);
    return await parseDump(decodeStream(createReadStream(file)));
  } catch (error) {
    throw toReadError(displayNameOfFile(file), error);
  }
}

function formatWait({ waitMinutes }: Pick<GoroutineGroup, 'waitMinutes'>): string {
  return waitMinutes === null ? '' : formatDuration(waitMinutes * MINUTE);
}

function table(title: string, groups: GoroutineGroup[]): string {
  const width = Math.max(5, ...groups.map(({ state }) => state.length));
  const row = (amount: string, wait: string, state: string, where: string): string =>
    `${amount.padStart(7)}  ${wait.padEnd(7)}  ${printable(state).padEnd(width)}  ${printable(where)}`;
  const rows = groups.map((group) =>
    row(
      numeral(group.count),
      formatWait(group),
      group.state,
      `${shortName(group.where)}${group.signature ? `  [${group.signature}]` : ''}`,
    ),
  );
  return [title, row('COUNT', 'WAIT', 'STATE', 'WHERE'), ...rows].join('\n');
}

function format(dump: Goroutines): string {
  const { total, groups } = dump;
  const hasWaits = groups.some(({ state }) => state !== UNKNOWN_STATE);
  const known = countSignatures(dump).map((each) => {
    if (each.signature === 'git-clone-blocked' && !hasWaits)
      return `${each.signature}: ${count(each.count, 'goroutine')}, not confirmed\n  A worker is in a clone, fetch or push, but a debug=1 dump does not say for how long. Take a dump with debug=2 to tell a hang from normal work.`;
    const wait = each.waitMinutes ? `, waiting up to ${formatWait(each)}` : '';
    return `${each.signature}: ${count(each.count, 'goroutine')}${wait}\n  ${SIGNATURES[each.signature].explanation}`;
  });
  const waiting = groups
    .filter(({ waitMinutes }) => waitMinutes)
    .sort((a, b) => (b.waitMinutes ?? 0) - (a.waitMinutes ?? 0));
  const sections = [
    `${count(total, 'goroutine')} in ${count(groups.length, 'group')}.${known.length > 0 ? '' : ' None of them matches a known hang or leak.'}`,
    ...known,
    table('Largest groups', groups.slice(0, GROUPS_SHOWN)),
    ...(waiting.length > 0
      ? [
          table(
            'Longest waits (a long wait is normal for an idle goroutine)',
            waiting.slice(0, WAITS_SHOWN),
          ),
        ]
      : []),
    'Use -o json to see every group with its full stack trace.',
  ];
  return sections.join('\n\n');
}

export async function goroutines({ file, output }: GoroutinesOptions): Promise<void> {
  const dump = await read(file);
  process.stdout.write(`${output === 'json' ? JSON.stringify(dump, null, 2) : format(dump)}\n`);
}
