import { expect, it } from 'vitest';
import { checkRequest } from './request-guard';

const BASE = 'https://tagtrail.example.com';

it.each([
  ['localhost:3000', undefined, null],
  ['127.0.0.1:8080', 'http://127.0.0.1:8080', null],
  ['[::1]:3000', undefined, null],
  ['tagtrail.example.com', BASE, null],
  ['127.0.0.1:3000', BASE, null],
  [undefined, undefined, 'foreign-host'],
  ['example.com', undefined, 'foreign-host'],
  ['localhost.example.com', undefined, 'foreign-host'],
  ['127.0.0.1.example.com:3000', undefined, 'foreign-host'],
  ['localhost:3000', 'https://example.com', 'foreign-origin'],
  ['localhost:3000', 'http://localhost:8080', 'foreign-origin'],
  ['localhost:3000', 'null', 'foreign-origin'],
  ['tagtrail.example.com', 'http://tagtrail.example.com', 'foreign-origin'],
])('Host %s with Origin %s', (host, origin, expected) => {
  expect(
    checkRequest({ path: '/', host, origin }, { baseUrl: BASE, isAnyHost: false })?.code ?? null,
  ).toBe(expected);
});

it.each([
  [undefined, null],
  ['https://tagtrail.flux-system', null],
  ['https://example.com', 'foreign-origin'],
  ['null', 'foreign-origin'],
])('accepts any Host when sign-in is required, with Origin %s', (origin, expected) => {
  const request = { path: '/', host: 'tagtrail.flux-system', origin };
  expect(checkRequest(request, { baseUrl: null, isAnyHost: true })?.code ?? null).toBe(expected);
});

it('accepts health probes with any Host', () => {
  expect(
    checkRequest(
      { path: '/readyz', host: 'example.com', origin: undefined },
      { baseUrl: null, isAnyHost: false },
    ),
  ).toBeNull();
});
