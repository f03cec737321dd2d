/** An error that is sent to the client as `{error: {code, message}}`, with the given HTTP status. */
export class ViewError extends Error {
  constructor(
    readonly status: 400 | 403 | 404 | 503,
    readonly code: 'bad-request' | 'forbidden' | 'not-found' | 'not-ready',
    message: string,
  ) {
    super(message);
  }
}

export function notFound(message: string): ViewError {
  return new ViewError(404, 'not-found', message);
}
