// Parses goroutine dumps line by line. It accepts pprof's debug=1 and debug=2 output, the stack trace of a
// crash, and a goleak report.
import { limitTextSize, forEachLine, type TextChunks } from '@/lib/text/lines';
import { MIB } from '@/lib/text/quantity';
import { Grouper, type Goroutines, type ParsedGoroutine } from './groups';
import { UNKNOWN_STATE } from './signatures';

const LARGEST_DUMP_MIB = 256;
export const LARGEST_DUMP = LARGEST_DUMP_MIB * MIB;
export const TOO_LARGE = `it is larger than ${LARGEST_DUMP_MIB} MiB. Take the dump with debug=1 instead, which gives a much smaller file`;

const HEADER = /^goroutine (\d+) (?:[^[\]]* )?\[(.*)\](?: \{.*\})?:$/;
const GOLEAK_HEADER = /Goroutine (\d+) in state (.*?), with \S+ on top of the stack:$/;
const PROFILE_HEADER = /^(\d{1,9}) @(?: 0x[0-9a-f]+)*$/;
const PROFILE_FRAME = /^#\s+0x[0-9a-f]+\s+(\S+?)(?:\+0x[0-9a-f]+)?\s+(\S.*)$/;
const LOCATION = /^(\S.*?:\d+)(?: \+0x[0-9a-f]+)?(?: fp=.*)?\]?$/;

/** Removes the colour codes and non-breaking spaces that appear in text copied from a terminal or web page. */
function stripFormatting(line: string): string {
  return /[\u001b\u00a0]/.test(line)
    ? line.replace(/\u001b\[[\d;]*m/g, '').replaceAll('\u00a0', ' ')
    : line;
}

function newGoroutine(status: string, count = 1): ParsedGoroutine {
  const [state = ''] = status.split(/, | labels:/);
  const minutes = /, (\d+) minutes/.exec(status)?.[1];
  return {
    count,
    state,
    waitMinutes: minutes ? Number(minutes) : null,
    stack: [],
    createdBy: null,
  };
}

class DumpReader {
  private readonly grouper = new Grouper();
  private current: ParsedGoroutine | null = null;
  private currentId: string | null = null;
  /** A function call, kept until the next line gives its file and line. */
  private call: string | null = null;

  take(line: string): void {
    if (line.includes('\0'))
      throw new Error(
        'it is not a text file. Download the dump from /debug/pprof/goroutine?debug=2, or unpack the file if it is an archive',
      );
    if (!this.takeHeader(line)) this.takeFrame(line);
  }

  finish(): Goroutines {
    this.begin(null, null);
    return this.grouper.result();
  }

  private begin(next: ParsedGoroutine | null, id: string | null): void {
    // goleak may print its own header and then Go's for the same goroutine.
    const isRepeat = id !== null && id === this.currentId && this.current?.stack.length === 0;
    if (this.current && !isRepeat) this.grouper.add(this.current);
    [this.current, this.currentId, this.call] = [next, id, null];
  }

  private takeHeader(line: string): boolean {
    const [, id, status] = line.endsWith(':')
      ? (HEADER.exec(line) ?? GOLEAK_HEADER.exec(line) ?? [])
      : [];
    const [, count] = PROFILE_HEADER.exec(line) ?? [];
    if (id && status) this.begin(newGoroutine(status), id);
    else if (count) this.begin(newGoroutine(UNKNOWN_STATE, Number(count)), null);
    return Boolean(status ?? count);
  }

  private takeFrame(line: string): void {
    const { current, call } = this;
    if (!current || current.createdBy) return;
    this.call = null;
    if (this.currentId === null) {
      const [, name, file] = PROFILE_FRAME.exec(line) ?? [];
      if (name && file) current.stack.push({ function: name, file });
    } else if (line.startsWith('created by ')) {
      current.createdBy = line.split(' ')[2] ?? null;
    } else if (line.endsWith(')')) {
      this.call = line.slice(0, line.lastIndexOf('('));
    } else if (call) {
      const [, file] = LOCATION.exec(line) ?? [];
      if (file) current.stack.push({ function: call, file });
    }
  }
}

/** Error messages are worded to follow "Cannot read FILE:". */
export async function parseDump(pieces: TextChunks): Promise<Goroutines> {
  const reader = new DumpReader();
  let kind = '';
  await forEachLine(limitTextSize(LARGEST_DUMP, pieces, TOO_LARGE), (line) => {
    kind ||= /^(\w+) profile:/.exec(line)?.[1] ?? '';
    reader.take(stripFormatting(line).trim());
  });
  if (kind && !kind.startsWith('goroutine'))
    throw new Error(`it is a ${kind} profile, not a goroutine dump`);
  const goroutines = reader.finish();
  if (goroutines.total > 0) return goroutines;
  throw new Error(
    'it contains no goroutines. Provide the output of /debug/pprof/goroutine with debug=1 or debug=2, or a goleak report',
  );
}
