import { ownWords, type Words } from './words';

export const MIB = 1024 ** 2;

const DECIMAL: Record<string, number> = {
  n: -9,
  u: -6,
  m: -3,
  k: 3,
  M: 6,
  G: 9,
  T: 12,
  P: 15,
  E: 18,
};
// These formatters are created once, because creating one is much slower than using it.
const TWO_DIGITS = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 2 });
const WHOLE = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });
const BINARY = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB'];

/** Reads a Kubernetes quantity such as `500m`, `1Gi` or `1e9`. */
export function parseQuantity(text: string): number | null {
  const [, amount, binary, decimal = '', exponent] =
    /^\+?(\d+(?:\.\d*)?|\.\d+)(?:([KMGTPE]i)|([numkMGTPE])|[eE]([+-]?\d{1,2}))?$/.exec(text) ?? [];
  if (!amount) return null;
  const value = binary
    ? Number(amount) * 1024 ** BINARY.indexOf(`${binary}B`)
    : Number(`${amount}e${exponent ?? DECIMAL[decimal] ?? 0}`);
  return Number.isFinite(value) ? value : null;
}

/** Formats numbers from 10 up as whole numbers, and smaller numbers with two significant digits. */
export function formatNumber(amount: number): Words {
  return ownWords((Math.abs(amount) < 10 ? TWO_DIGITS : WHOLE).format(amount));
}

export function formatBytes(bytes: number): Words {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), BINARY.length - 1);
  return ownWords(`${formatNumber(bytes / 1024 ** power)} ${BINARY[power]}`);
}

export function formatCores(cores: number): Words {
  if (cores < 1) return ownWords(`${formatNumber(cores * 1000)}m`);
  return ownWords(`${formatNumber(cores)} ${cores === 1 ? 'core' : 'cores'}`);
}

export function formatShare(share: number): Words {
  return ownWords(`${Math.round(share * 100)}%`);
}
