import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { parseLogLine } from './log-line';

const recorded = (version: string) =>
  readFileSync(`tests/fixtures/recordings/flux-${version}-log.txt`, 'utf8')
    .trim()
    .split('\n')
    .map(parseLogLine);
const A = { kind: 'ImageUpdateAutomation', namespace: 'apps', name: 'a' };

it('reads the JSON of a real controller', () => {
  const lines = recorded('2.9');
  expect(lines[0]).toMatchObject({ level: 'info', message: 'starting manager', object: null });
  expect(lines.findLast(({ object }) => object?.name === 'a')).toMatchObject({
    object: A,
    details: '',
    error: null,
  });
  expect(lines.every(({ at }) => at !== null)).toBe(true);
});

it('reads the console encoding of a real controller, whose last line before a hang is about the clone', () => {
  expect(recorded('2.2').findLast(({ object }) => object?.name === 'a')).toMatchObject({
    at: Date.parse('2026-12-25T10:19:18.186Z'),
    level: 'debug',
    message: 'attempting to clone git repository',
    object: A,
    details: expect.stringContaining('ref={"branch":"main"}'),
  });
});

it('takes the message, not the name, of a named logger', () => {
  expect(parseLogLine('2026-01-02T03:04:05.000Z\tINFO\tsetup\tstarting manager').message).toBe(
    'starting manager',
  );
});

it('keeps a line that it cannot read, such as a panic', () => {
  expect(['panic: boom', '{"cut": "of'].map((line) => parseLogLine(line).message)).toEqual([
    'panic: boom',
    '{"cut": "of',
  ]);
});

it('removes credentials from every part', () => {
  const url = 'https://user:hunter2@git.example.com/a.git';
  expect(
    parseLogLine(JSON.stringify({ msg: `handling request: ${'ab'.repeat(32)}` })).message,
  ).toBe('handling request: ***');
  const line = parseLogLine(
    JSON.stringify({ msg: url, error: url, source: { url }, path: `/hook/${'ab'.repeat(32)}` }),
  );
  expect(JSON.stringify(line)).not.toMatch(/hunter2|abab/);
});
