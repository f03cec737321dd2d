const HIDDEN = '***';

// Matches credentials in a URL. The second alternative matches a password that contains a slash, and its
// lookahead avoids matching a port, as in `host:443/a@b`.
const URL_CREDENTIALS =
  /(?<=[a-z0-9]):\/\/([^\s/'"]{1,2048}|[^\s/'":@]{1,256}:(?!\d+\/)[^\s'"@]{1,2048})@/gi;
// Matches `user:password@registry/` in an image name, which has no URL scheme. Requiring a slash after the
// `@` avoids matching `image:tag@digest`.
const IMAGE_CREDENTIALS = /(?<=^|[\s'"])[^\s/'":@]{1,256}:[^\s/'"]{1,2048}@(?=[\w.:-]{1,256}\/)/g;
// The lookahead skips the common parameters in which "key" means a name, such as Grafana's `var-key`.
const SECRET_PARAMETER =
  /((?:[?&]|\\u0026)(?!(?:var-)?(?:var|sort|order|group|partition|issue|project|space|label|tag|cache)[-_.]?key=)[\w.-]{0,40}(?:token|secret|password|signature|credential|key|sig)=)[^\s&'"]+/gi;
const WEBHOOK_PATH = /((?:\/|%2F)hook(?:\/|%2F))[0-9a-f]{16,}/gi;
const CHAT_WEBHOOK =
  /(hooks\.slack\.com\/\w+\/|discord(?:app)?\.com\/api\/webhooks\/|\.office\.com\/webhook\w*\/)[^\s'"]+/gi;
// notification-controller logs the secret webhook path without its /hook/ prefix, so that needs its own
// pattern.
const WEBHOOK_REQUEST = /(handling request: )[^\s'"]+/g;
const AUTHORIZATION = /\b([Bb]earer|Basic) [\w.~+/=-]{20,}/g;
const AUTHORIZATION_HEADER = /(authorization["':=[ ]{1,6}(?:bearer|basic|token) )[\w.~+/=-]+/gi;

/**
 * A quick test that skips most strings. None of the credential patterns above can match unless this one does.
 */
const MAY_CONTAIN_CREDENTIAL = /[@=]|hook|bearer|basic|authorization|handling request/i;

/** Removes credentials from text that came from a cluster. */
export function redact(text: string): string {
  if (!MAY_CONTAIN_CREDENTIAL.test(text)) return text;
  return text
    .replace(URL_CREDENTIALS, (match: string, user: string, offset: number) => {
      // An SSH login name is no secret, but over HTTP a lone name is usually a token.
      const isSshLogin = text.endsWith('ssh', offset) && !user.includes(':');
      return isSshLogin ? match : `://${HIDDEN}@`;
    })
    .replace(IMAGE_CREDENTIALS, `${HIDDEN}@`)
    .replace(SECRET_PARAMETER, `$1${HIDDEN}`)
    .replace(WEBHOOK_PATH, `$1${HIDDEN}`)
    .replace(CHAT_WEBHOOK, `$1${HIDDEN}`)
    .replace(AUTHORIZATION_HEADER, `$1${HIDDEN}`)
    .replace(WEBHOOK_REQUEST, `$1${HIDDEN}`)
    .replace(AUTHORIZATION, `$1 ${HIDDEN}`);
}

/** `redact` for every string in a JSON value. */
export function redactDeep(value: unknown): unknown {
  if (typeof value === 'string') return redact(value);
  if (Array.isArray(value)) return value.map(redactDeep);
  if (value === null || typeof value !== 'object') return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, redactDeep(item)]));
}
