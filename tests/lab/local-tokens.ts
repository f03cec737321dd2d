// Importing this file makes `fetch` send the token of each local server that a test has started.

/** The token of each local server, keyed by the server's origin. */
export const localTokens = new Map<string, string | undefined>();

/** The real `fetch`, for a visitor who does not have the token. */
export const fetchAsVisitor = globalThis.fetch;

globalThis.fetch = (input, init) => {
  const request = input instanceof Request ? input : null;
  const token = localTokens.get(new URL(request?.url ?? String(input)).origin);
  const headers = new Headers(init?.headers ?? request?.headers);
  if (!token || headers.has('authorization') || headers.has('cookie'))
    return fetchAsVisitor(input, init);
  headers.set('authorization', `Bearer ${token}`);
  return fetchAsVisitor(input, { ...init, headers });
};
