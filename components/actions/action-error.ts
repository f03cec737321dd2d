export const NO_RESPONSE_MESSAGE =
  'Tagtrail did not respond, so this action may or may not have been carried out. Check the Audit page.';

/**
 * Returns the message to show when a server action throws. If the server rejected the request, the thrown
 * error's message contains the server's JSON error response.
 */
export function describeActionError(thrown: unknown): string {
  try {
    const { error } = JSON.parse((thrown as Error).message) as { error: { message?: string } };
    return error.message ?? NO_RESPONSE_MESSAGE;
  } catch {
    return NO_RESPONSE_MESSAGE;
  }
}
