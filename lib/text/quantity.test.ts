import { expect, it } from 'vitest';
import { formatBytes, formatCores, parseQuantity } from './quantity';

it.each([
  ['1', 1],
  ['200m', 0.2],
  ['1.5', 1.5],
  ['256Mi', 2 ** 28],
  ['1Gi', 2 ** 30],
  ['1G', 1e9],
  ['129e6', 129e6],
  ['1E', 1e18],
  ['', null],
  ['1GB', null],
  ['-1', null],
])('reads the quantity "%s"', (text, value) => expect(parseQuantity(text)).toBe(value));

it('formats bytes and cores in readable units', () => {
  expect([0, 4e6, 200 * 2 ** 20, 2 ** 30].map(formatBytes)).toEqual([
    '0 B',
    '3.8 MiB',
    '200 MiB',
    '1 GiB',
  ]);
  expect([0.2, 1, 2.5].map(formatCores)).toEqual(['200m', '1 core', '2.5 cores']);
});
