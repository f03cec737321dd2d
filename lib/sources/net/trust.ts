// Which certificate authorities are trusted. As for kubectl, an intermediate one will do, and so will the system's.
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
  // Node reads the system's store by itself from 22.15 on.
  const { getCACertificates } = tls as { getCACertificates?(type: string): string[] };
  try {
    return getCACertificates?.('system') ?? systemCertsSync();
  } catch {
    // The system has no store, or one that the library reads only with native code.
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

/** With `ca`, only that is trusted. */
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
  // Parsing the usual authorities takes a tenth of a second.
  return ca || cert ? create() : (defaultContext ??= create());
}

/** Behind a proxy, Node would check a server that is addressed by IP against the proxy's name. */
export function identityCheckFor(
  url: string,
  serverName?: string | null,
): Pick<ConnectionOptions, 'checkServerIdentity'> {
  const name = serverName || new URL(url).hostname.replace(/^\[|\]$/g, '');
  return { checkServerIdentity: (_, certificate) => tls.checkServerIdentity(name, certificate) };
}
