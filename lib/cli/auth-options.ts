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
    help: "local (default): loopback only, as the kubeconfig's user, with the local token; none: read-only for anyone; token or oidc: sign in",
  },
  {
    flags: '--local-token <token>',
    help: 'the token for --auth local; prefer its variable (default: generated, and kept in the data folder as local-token)',
    isSecret: true,
  },
  {
    flags: '--session-lifetime <duration>',
    help: 'how long a sign-in lasts (default: 8h, or 30d under --auth local)',
  },
  { flags: '--oidc-issuer-url <url>', help: "the provider's issuer" },
  { flags: '--oidc-client-id <id>', help: "Tagtrail's client at the provider" },
  {
    flags: '--oidc-client-secret <secret>',
    help: 'unless the client is public; prefer its variable',
    isSecret: true,
  },
  {
    flags: '--oidc-scope <scope>',
    help: 'scope to ask for beside openid, profile and email',
    repeatable: true,
  },
  { flags: '--oidc-username-claim <claim>', help: 'claim that names the user (default: sub)' },
  {
    flags: '--oidc-username-prefix <prefix>',
    help: 'put before the name; - for none (default: oidc:)',
  },
  { flags: '--oidc-groups-claim <claim>', help: 'claim that lists the groups (default: groups)' },
  {
    flags: '--oidc-groups-prefix <prefix>',
    help: 'put before each group; - for none (default: oidc:)',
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
      `--auth local acts with your kubeconfig's rights, so it listens on loopback only. To listen on ${host}, choose --auth token or --auth oidc to sign in, or --auth none to let anyone read.`,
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
      '--auth oidc needs an https --base-url, or its cookies could be read on the way.',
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
