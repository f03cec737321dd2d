// Decides which certificate authorities (CAs) are trusted. Like kubectl, Tagtrail trusts the system's CAs,
// and accepts an intermediate CA without its root.
import { existsSync, readFileSync } from 'node:fs';
import tls, {
  createSecureContext,
  rootCertificates,
  type ConnectionOptions,
  type SecureContext,
  type SecureContextOptions,
} from 'node:tls';
import { systemCertsSync } from 'system-ca';

let authorities: string[] | undefined;
let defaultContext: SecureContext | undefined;

function systemAuthorities(): string[] {
  // Node 22.15 and later can read the system's certificates. Older versions need the library.
  const { getCACertificates } = tls as { getCACertificates?(type: string): string[] };
  try {
    return getCACertificates?.('system') ?? systemCertsSync();
  } catch {
    // The system has no certificate store, or the library would need native code to read it.
    return [];
  }
}

function defaultAuthorities(): string[] {
  const extra = process.env.NODE_EXTRA_CA_CERTS ?? '';
  return (authorities ??= [
    ...new Set([
      ...rootCertificates,
      ...systemAuthorities(),
      ...(existsSync(extra) ? [readFileSync(extra, 'utf8')] : []),
    ]),
  ]);
}

/** Creates a TLS context. If `ca` is given, it replaces the default certificate authorities. */
export function secureContextOf({
  ca,
  cert,
  key,
}: Pick<SecureContextOptions, 'ca' | 'cert' | 'key'>): SecureContext {
  const create = (): SecureContext =>
    createSecureContext({
      ca: ca || defaultAuthorities(),
      cert,
      key,
      allowPartialTrustChain: true,
    });
  // The default context is cached, because parsing the default CA certificates takes about 100 ms.
  return ca || cert ? create() : (defaultContext ??= create());
}

/**
 * Verifies the certificate against the server's own name. Behind a proxy, Node would otherwise use the
 * proxy's name when the server is addressed by IP.
 */
export function identityCheckFor(
  url: string,
  serverName?: string | null,
): Pick<ConnectionOptions, 'checkServerIdentity'> {
  const name = serverName || new URL(url).hostname.replace(/^\[|\]$/g, '');
  return { checkServerIdentity: (_, certificate) => tls.checkServerIdentity(name, certificate) };
}
