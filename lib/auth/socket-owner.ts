// Finds which user of this machine opened a loopback connection. Only Linux publishes this.
import { readFile } from 'node:fs/promises';
import { isIPv4, type Socket } from 'node:net';
import { endianness } from 'node:os';

/** The kernel can skip a row when other connections open or close while the table is being read. */
const ATTEMPTS = 3;

type SocketEndpoints = Pick<Socket, 'localAddress' | 'localPort' | 'remoteAddress' | 'remotePort'>;

/** Returns each form in which /proc/net/tcp or /proc/net/tcp6 could list this address and port. */
function formatKernelAddresses(address = '', port = 0): string[] {
  const ipv4 = isIPv4(address) ? address.split('.').map(Number) : null;
  const zeros = (length: number): number[] => Array<number>(length).fill(0);
  const forms = ipv4
    ? [ipv4, [...zeros(10), 255, 255, ...ipv4]]
    : address === '::1'
      ? [[...zeros(15), 1]]
      : [];
  return forms.map((form) => {
    const bytes = endianness() === 'LE' ? Buffer.from(form).swap32() : Buffer.from(form);
    return `${bytes.toString('hex')}:${port.toString(16).padStart(4, '0')}`.toUpperCase();
  });
}

/** Returns the id of the user who owns the client's socket. `table` is text in the format of /proc/net/tcp. */
export function findClientUser(table: string, ends: SocketEndpoints): string | null {
  const client = formatKernelAddresses(ends.remoteAddress, ends.remotePort);
  const server = formatKernelAddresses(ends.localAddress, ends.localPort);
  for (const row of table.split('\n')) {
    const [, from = '', to = '', , , , , user = null, , inode] = row.trim().split(/\s+/);
    // A socket that has been closed has no inode, and may be listed as root's.
    if (client.includes(from) && server.includes(to) && inode !== '0') return user;
  }
  return null;
}

async function lookUp(socket: Socket): Promise<string | null> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt += 1) {
    for (const file of ['/proc/net/tcp', '/proc/net/tcp6']) {
      const user = findClientUser(await readFile(file, 'latin1').catch(() => ''), socket);
      if (user !== null) return user;
    }
  }
  return null;
}

const owners = new WeakMap<Socket, Promise<string | null>>();

/** Returns the user id of the connection's client, or null if the operating system does not report it. */
export function findSocketOwner(socket: Socket): Promise<string | null> {
  if (process.platform !== 'linux') return Promise.resolve(null);
  const owner = owners.get(socket) ?? lookUp(socket);
  owners.set(socket, owner);
  return owner;
}
