import { chmodSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, it, vi } from 'vitest';
import { LocalToken } from '@/lib/auth/local-token';
import { scratch } from '@/tests/support/scratch';
import { describeSignIn, loadLocalToken } from './local-token-file';

const TOKEN = 'a+token/of&the#owner';
const ignore = () => undefined;
const modeOf = (path: string) => statSync(path).mode & 0o777;

afterEach(() => void vi.restoreAllMocks());

it('generates a token once, in a file and a folder that only the owner can read', () => {
  const folder = join(scratch(), 'new', 'data');
  const { value, file } = loadLocalToken(folder, ignore);
  expect(value).toMatch(/^[\da-f]{64}$/);
  expect(readFileSync(join(folder, 'local-token'), 'utf8')).toBe(value);
  expect([modeOf(file!), modeOf(folder)]).toEqual([0o600, 0o700]);
  expect(loadLocalToken(folder, ignore).value).toBe(value);
  expect(loadLocalToken(scratch(), ignore).value).not.toBe(value);
});

it.each([`${TOKEN}\n`, `${TOKEN}\r\n`, `\uFEFF${TOKEN}\r\n\r\n`])('reads %j', (text) => {
  expect(loadLocalToken(scratch({ 'local-token': text }), ignore).value).toBe(TOKEN);
});

it.each(['', '\r\n'])('replaces the empty file %j', (text) => {
  const { value, file } = loadLocalToken(scratch({ 'local-token': text }), ignore);
  expect([value.length, readFileSync(file!, 'utf8'), modeOf(file!)]).toEqual([64, value, 0o600]);
});

it.each(['secret', `${TOKEN}\n${TOKEN}`, `${TOKEN}é`])('refuses %j and leaves the file', (text) => {
  const folder = scratch({ 'local-token': text });
  expect(() => loadLocalToken(folder, ignore)).toThrow(/local-token: expected 16 to/);
  expect(readFileSync(join(folder, 'local-token'), 'utf8')).toBe(text);
});

it('makes a readable file private, and says so', () => {
  const [folder, warn] = [scratch({ 'local-token': TOKEN }), vi.fn()];
  chmodSync(join(folder, 'local-token'), 0o644);
  expect(modeOf(loadLocalToken(folder, warn).file!)).toBe(0o600);
  expect(warn).toHaveBeenCalledExactlyOnceWith(expect.stringContaining('Other users had access'));
});

it('refuses a file that belongs to another user', () => {
  const folder = scratch({ 'local-token': TOKEN });
  vi.spyOn(process, 'getuid').mockReturnValue(process.getuid!() + 1);
  expect(() => loadLocalToken(folder, ignore)).toThrow('belongs to another user');
});

it.each([
  ['a saved token on a terminal', '/data/local-token', true, true],
  ['a saved token in a log', '/data/local-token', false, false],
  ['--local-token on a terminal', null, true, false],
])('prints a working link for %s', (_, file, isTerminal, isShown) => {
  const token = new LocalToken(TOKEN, file);
  const [link] = /http\S+/.exec(describeSignIn(token, 'http://127.0.0.1:3000', isTerminal))!;
  const printed = new URL(link).searchParams.get('token')!;
  expect([token.accepts(printed), printed === TOKEN]).toEqual([true, isShown]);
});
