// Defines the sign-in flags of `serve`, and rejects unsafe or contradictory combinations of them.
import { z } from 'zod';
import { AUTH_MODES } from '@/lib/auth/access';
import { LOCAL_TOKEN_RULE, parseLocalToken } from '@/lib/auth/local-token';
import type { OidcSettings } from '@/lib/auth/oidc';
import { isLoopback } from '@/lib/auth/request-guard';
import { InputError } from '@/lib/text/input-error';
import { DAY, HOUR, parseDuration, SECOND } from '@/lib/text/time';
import { oneOf, parsedBy, type Flag } from './options';

export const AUTH_FLAGS: Flag[] = [
  {
    flags: '--auth <mode>',
    help: "how users sign in. local (default): on this machine only, with the local token, acting as the kubeconfig's user; none: no sign-in, read-only; token: with a Kubernetes token; oidc: through an OIDC provider",
  },
  {
    flags: '--local-token <token>',
    help: 'sign-in token for --auth local; safer to set as TAGTRAIL_LOCAL_TOKEN (default: generated, and saved as local-token in the data folder)',
    isSecret: true,
  },
  {
    flags: '--session-lifetime <duration>',
    help: 'how long a sign-in lasts (default: 8h, or 30d under --auth local)',
  },
  { flags: '--oidc-issuer-url <url>', help: 'issuer URL of the OIDC provider' },
  { flags: '--oidc-client-id <id>', help: "Tagtrail's client ID at the OIDC provider" },
  {
    flags: '--oidc-client-secret <secret>',
    help: 'OIDC client secret, not needed for a public client; safer to set as TAGTRAIL_OIDC_CLIENT_SECRET',
    isSecret: true,
  },
  {
    flags: '--oidc-scope <scope>',
    help: 'OIDC scope to request in addition to openid, profile and email',
    repeatable: true,
  },
  {
    flags: '--oidc-username-claim <claim>',
    help: 'OIDC claim that contains the user name (default: sub)',
  },
  {
    flags: '--oidc-username-prefix <prefix>',
    help: 'prefix to add to OIDC user names, or - for no prefix (default: oidc:)',
  },
  {
    flags: '--oidc-groups-claim <claim>',
    help: "OIDC claim that lists the user's groups (default: groups)",
  },
  {
    flags: '--oidc-groups-prefix <prefix>',
    help: 'prefix to add to OIDC group names, or - for no prefix (default: oidc:)',
  },
];

function isSecureUrl(url: string): boolean {
  const { protocol, hostname } = URL.canParse(url) ? new URL(url) : { protocol: '', hostname: '' };
  return protocol === 'https:' || (protocol === 'http:' && isLoopback(hostname));
}

function parseLifetime(text: string): number | null {
  const duration = parseDuration(text);
  return duration !== null && duration >= SECOND && duration <= 30 * DAY ? duration : null;
}

const nonEmptyString = z.string().min(1, 'expected text');
const prefix = z
  .string()
  .refine((text) => !/^system:/i.test(text), 'names that start with system: are reserved')
  .transform((text) => (text === '-' ? '' : text))
  .default('oidc:');

export const authOptions = z.object({
  auth: oneOf(AUTH_MODES).default('local'),
  localToken: parsedBy(parseLocalToken, LOCAL_TOKEN_RULE).optional(),
  sessionLifetime: parsedBy(parseLifetime, 'a duration of up to 30d, such as 8h').optional(),
  oidcIssuerUrl: z.string().refine(isSecureUrl, 'expected an https URL').optional(),
  oidcClientId: nonEmptyString.optional(),
  oidcClientSecret: nonEmptyString.optional(),
  oidcScope: z.array(nonEmptyString).default([]),
  oidcUsernameClaim: nonEmptyString.default('sub'),
  oidcUsernamePrefix: prefix,
  oidcGroupsClaim: nonEmptyString.default('groups'),
  oidcGroupsPrefix: prefix,
});

type AuthOptions = z.infer<typeof authOptions> & {
  host: string;
  baseUrl?: string;
  autoRestart: boolean;
};

export function sessionLifetimeOf({ auth, sessionLifetime }: AuthOptions): number {
  return sessionLifetime ?? (auth === 'local' ? 30 * DAY : 8 * HOUR);
}

export function rejectUnsafeAuthOptions({
  auth,
  host,
  autoRestart,
  oidcIssuerUrl,
  localToken,
}: AuthOptions): void {
  if (auth === 'local' && !isLoopback(host)) {
    throw new InputError(
      `--auth local uses your kubeconfig's permissions, so it listens on loopback only. To listen on ${host}, choose --auth token or --auth oidc to sign in, or --auth none to let anyone read.`,
    );
  }
  if (auth === 'none' && autoRestart)
    throw new InputError('--auto-restart cannot work with --auth none, which is read-only.');
  if (auth !== 'local' && localToken)
    throw new InputError(
      `--local-token (TAGTRAIL_LOCAL_TOKEN) has no effect with --auth ${auth}. Remove it, or use --auth local.`,
    );
  if (auth !== 'oidc' && oidcIssuerUrl)
    throw new InputError('--oidc-issuer-url has no effect without --auth oidc.');
}

export function buildOidcSettings(options: AuthOptions): OidcSettings | null {
  const { auth, oidcIssuerUrl: issuer, oidcClientId: clientId, baseUrl } = options;
  if (auth !== 'oidc') return null;
  if (!issuer || !clientId || !baseUrl)
    throw new InputError('--auth oidc needs --oidc-issuer-url, --oidc-client-id and --base-url.');
  if (!isSecureUrl(baseUrl))
    throw new InputError(
      '--auth oidc needs an https --base-url, because session cookies could be intercepted over plain HTTP.',
    );
  return {
    issuer,
    clientId,
    clientSecret: options.oidcClientSecret,
    scopes: options.oidcScope,
    usernameClaim: options.oidcUsernameClaim,
    usernamePrefix: options.oidcUsernamePrefix,
    groupsClaim: options.oidcGroupsClaim,
    groupsPrefix: options.oidcGroupsPrefix,
  };
}
