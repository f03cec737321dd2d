import { readFile } from 'node:fs/promises';
import type { RequestOptions } from 'node:https';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { fields, text } from '@/lib/model/parse/fields';
import { agentFor } from '@/lib/sources/net/agent';
import { proxyFor } from '@/lib/sources/net/proxy';
import { identityCheckFor, secureContextOf } from '@/lib/sources/net/trust';
import { redact } from '@/lib/text/redact';
import { HOUR, MINUTE, parseTime, SECOND } from '@/lib/text/time';
import { messageOf } from '@/lib/text/words';
import { KubeError } from './api';
import { runPlugin, type PluginCredential, type PluginRun } from './exec-plugin';
import type { KubeconfigTarget } from './kubeconfig';

/** Files are reread this often, so that a rotated token or certificate is picked up. */
const FILE_LIFETIME = MINUTE;
/** For a plugin that names no expiry. A 401 replaces an expired token anyway. */
const PLUGIN_LIFETIME = HOUR;
const MIN_REFETCH_INTERVAL = 2 * SECOND;
/** A plugin may open a browser or call an identity provider each time, so it is run less and less often while it fails. */
const FIRST_BACKOFF = 5 * SECOND;
const LONGEST_BACKOFF = 2 * MINUTE;

/** `pooledAgent` reuses its connections. */
export type ConnectOptions = RequestOptions & { pooledAgent: RequestOptions['agent'] };

/** Renewing it may use up the refresh token, which would sign kubectl out, since Tagtrail never writes a kubeconfig. */
function idTokenOf({ user, userName }: KubeconfigTarget): string | undefined {
  const { name, config } = fields(user['auth-provider']);
  if (name !== 'oidc') return undefined;
  const token = text(fields(config)['id-token']);
  const [, expiry] =
    /"exp":\s*(\d+)/.exec(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString()) ?? [];
  if (Number(expiry) * SECOND > Date.now()) return token;
  throw new KubeError(
    'credentials',
    `The OIDC token of ${userName} has expired. Run any kubectl command to renew it. To run unattended, replace the kubeconfig's auth-provider with an exec plugin such as kubelogin.`,
  );
}

function buildKubeConfig(target: KubeconfigTarget, plugin: PluginCredential): KubeConfig {
  const { name, cluster, user } = target;
  const [idToken, base64] = [
    idTokenOf(target),
    (pem?: string | null): string | undefined => (pem ? btoa(pem) : undefined),
  ];
  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    {
      name,
      server: cluster.server,
      caFile: cluster['certificate-authority'] ?? undefined,
      caData: cluster['certificate-authority-data'] ?? undefined,
      // The client requires this for plain HTTP too, which `kubectl proxy` serves.
      skipTLSVerify:
        cluster['insecure-skip-tls-verify'] === true || cluster.server.startsWith('http:'),
      tlsServerName: cluster['tls-server-name'] ?? undefined,
    },
    {
      name: target.userName,
      token: user.token?.trim() || plugin.token || idToken,
      certFile: user['client-certificate'] ?? undefined,
      certData: user['client-certificate-data'] ?? base64(plugin.clientCertificateData),
      keyFile: user['client-key'] ?? undefined,
      keyData: user['client-key-data'] ?? base64(plugin.clientKeyData),
      username: user.username ?? undefined,
      password: user.password ?? undefined,
      impersonateUser: user.as ?? undefined,
      authProvider: idToken ? undefined : user['auth-provider'],
    },
  );
  return config;
}

async function buildConnectOptions(
  target: KubeconfigTarget,
  plugin: PluginCredential,
): Promise<ConnectOptions> {
  const { user, cluster } = target;
  const headers: Record<string, string | string[]> = {};
  const options: RequestOptions = { headers };
  try {
    await buildKubeConfig(target, plugin).applyToHTTPSOptions(options);
    if (user.tokenFile)
      headers.Authorization = `Bearer ${(await readFile(user.tokenFile, 'utf8')).trim()}`;
    if (user['as-groups']?.length) headers['Impersonate-Group'] = user['as-groups'];
    const proxy = cluster['proxy-url'] || proxyFor(cluster.server);
    return {
      ...options,
      ...(cluster['tls-server-name'] && { servername: cluster['tls-server-name'] }),
      ...(cluster.server.startsWith('https:') && { secureContext: secureContextOf(options) }),
      ...(proxy && identityCheckFor(cluster.server, cluster['tls-server-name'])),
      agent: agentFor(cluster.server, proxy),
      // Idle connections are closed well before a server or a load balancer would drop them.
      pooledAgent: agentFor(
        cluster.server,
        proxy,
        proxy ? {} : { keepAlive: true, timeout: 5 * SECOND },
      ),
    };
  } catch (error) {
    if (error instanceof KubeError) throw error;
    throw new KubeError('credentials', redact(`Cannot load the credentials: ${messageOf(error)}.`));
  }
}

type CachedCredentials = {
  options: Promise<ConnectOptions>;
  keptUntil: number;
  renewableAt: number;
  run?: PluginRun;
};

/** Request options for one cluster, fetched once however many requests are waiting for them. */
export class ClusterCredentials {
  private current: CachedCredentials | null = null;
  private failures = 0;
  private failedAt = 0;

  constructor(
    private target: KubeconfigTarget,
    private readonly reload: () => KubeconfigTarget = () => target,
  ) {}

  options(): Promise<ConnectOptions> {
    if (this.current && Date.now() < this.current.keptUntil) return this.current.options;
    if (this.current) this.reloadTarget();
    const { target } = this;
    const run = target.user.exec ? runPlugin(target, target.user.exec) : undefined;
    const fetch = async (): Promise<ConnectOptions> => {
      const plugin = (await run?.credential) ?? {};
      const options = await buildConnectOptions(target, plugin);
      const expiry =
        parseTime(plugin.expirationTimestamp ?? '') ??
        Date.now() + (run ? PLUGIN_LIFETIME : FILE_LIFETIME);
      fetched.renewableAt =
        Date.now() + (run && this.failures > 1 ? this.backoff() : MIN_REFETCH_INTERVAL);
      fetched.keptUntil = Math.max(expiry, fetched.renewableAt);
      return options;
    };
    const fetched: CachedCredentials = {
      options: fetch(),
      keptUntil: Infinity,
      renewableAt: Infinity,
      run,
    };
    fetched.options.catch(() => {
      this.countFailure();
      fetched.keptUntil = Date.now() + (run ? this.backoff() : MIN_REFETCH_INTERVAL);
    });
    this.current = fetched;
    return fetched.options;
  }

  /** Why `options()` has not resolved yet. */
  get delayReason(): string {
    const said = this.current?.run?.errorOutput();
    return `The credential plugin has not answered.${said ? ` It says: ${said}` : ''}`;
  }

  /** Call this when the server rejects `used`. True if a retry may get other credentials. */
  renew(used: Promise<ConnectOptions>): boolean {
    if (this.current?.options !== used) return true;
    if (Date.now() < this.current.renewableAt) return false;
    if (this.current.keptUntil > 0) this.countFailure();
    this.current.keptUntil = 0;
    return true;
  }

  private countFailure(): void {
    this.failures = Date.now() - this.failedAt > 2 * LONGEST_BACKOFF ? 1 : this.failures + 1;
    this.failedAt = Date.now();
  }

  private backoff(): number {
    return Math.min(FIRST_BACKOFF * 2 ** (this.failures - 1), LONGEST_BACKOFF);
  }

  /** The user may have signed in again, which rewrites the kubeconfig. */
  private reloadTarget(): void {
    try {
      const reloaded = this.reload();
      if (reloaded.cluster.server === this.target.cluster.server) this.target = reloaded;
    } catch {
      // It may be half written, and is read again next time.
    }
  }
}
