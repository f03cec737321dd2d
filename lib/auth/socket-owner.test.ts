import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { expect, it, onTestFinished } from 'vitest';
import { findClientUser, findSocketOwner } from './socket-owner';

const row = (from: string, to: string, user: number, inode = 7) =>
  `   1: ${from} ${to} 01 00000000:00000000 00:00000000 00000000  ${user}        0 ${inode} 1 0 20 4 30 10 -1`;
const [CLIENT, SERVER] = ['0100007F:C350', '0100007F:0BB8'];
const MAPPED = '0000000000000000FFFF0000';
const IPV6 = '00000000000000000000000001000000';
const ends = (address = '127.0.0.1') => ({
  remoteAddress: address,
  remotePort: 50_000,
  localAddress: address,
  localPort: 3000,
});

it.each([
  [
    "the client's end, not the server's",
    [row(SERVER, CLIENT, 1000), row(CLIENT, SERVER, 1001)],
    '1001',
  ],
  ['an IPv6 socket that dials IPv4', [row(MAPPED + CLIENT, MAPPED + SERVER, 1001)], '1001'],
  ['no one for the same port on another address', [row('0200007F:C350', SERVER, 1000)], null],
  ['no one for a closed socket', [row(CLIENT, SERVER, 0, 0)], null],
])('finds %s', (_, rows, user) => {
  expect(findClientUser(rows.join('\n'), ends())).toBe(user);
});

it('finds the client of an IPv6 connection', () => {
  expect(findClientUser(row(`${IPV6}:C350`, `${IPV6}:0BB8`, 1001), ends('::1'))).toBe('1001');
});

it.runIf(process.platform === 'linux')('names this user for a real connection', async () => {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const client = connect((server.address() as AddressInfo).port, '127.0.0.1');
  onTestFinished(() => void (client.destroy(), server.close()));
  const [socket] = (await once(server, 'connection')) as [Socket];
  expect(await findSocketOwner(socket)).toBe(String(process.getuid!()));
});
