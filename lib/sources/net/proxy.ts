// Chooses a proxy by the same rules as kubectl. The npm libraries for this follow curl instead, so they
// ignore CIDR ranges in NO_PROXY and match domains differently.
import { BlockList, isIP } from 'node:net';

function isInRange(host: string, address: string, bits?: string): boolean {
  const family = isIP(address) === 6 ? 'ipv6' : 'ipv4';
  const longest = family === 'ipv6' ? 128 : 32;
  if (!isIP(address) || isIP(host) !== isIP(address) || !(Number(bits ?? longest) <= longest))
    return false;
  const range = new BlockList();
  range.addSubnet(address, Number(bits ?? longest), family);
  return range.check(host, family);
}

/**
 * Whether a NO_PROXY entry matches. `example.com` matches the domain and its subdomains, while `.example.com`
 * and `*.example.com` match only subdomains.
 */
function isExempt(host: string, port: string, entry: string): boolean {
  const [, address, bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (address) return isInRange(host, address, bits);
  const [, name = entry, ownPort = port] = isIP(entry)
    ? []
    : (/^\[?(.+?)\]?(?::(\d+))?$/.exec(entry) ?? []);
  if (ownPort !== port) return false;
  if (isIP(name)) return isInRange(host, name);
  const suffix = name.replace(/^\*(?=\.)/, '');
  return (
    name === '*' || host === suffix || host.endsWith(suffix.startsWith('.') ? suffix : `.${suffix}`)
  );
}

export function proxyFor(
  url: string,
  env: Record<string, string | undefined> = process.env,
): string | undefined {
  const variable = (name: string): string => env[name] || env[name.toLowerCase()] || '';
  const { protocol, hostname, port } = new URL(url);
  const [host, isSecure] = [hostname.replace(/^\[|\]$/g, ''), protocol === 'https:'];
  const proxy = variable(isSecure ? 'HTTPS_PROXY' : 'HTTP_PROXY').trim();
  if (!proxy || host === 'localhost') return undefined;
  const exempt = ['127.0.0.0/8', '::1', ...variable('NO_PROXY').toLowerCase().split(',')].map(
    (entry) => entry.trim(),
  );
  if (exempt.some((entry) => entry && isExempt(host, port || (isSecure ? '443' : '80'), entry)))
    return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}
