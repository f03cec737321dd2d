export const NO_RESPONSE_MESSAGE =
  'Tagtrail did not respond, so this action may or may not have been carried out. Check the Audit page.';

/** Why a server action threw. A request that the server refused has that refusal, as JSON, for its message. */
export function describeActionError(thrown: unknown): string {
  try {
    const { error } = JSON.parse((thrown as Error).message) as { error: { message?: string } };
    return error.message ?? NO_RESPONSE_MESSAGE;
  } catch {
    return NO_RESPONSE_MESSAGE;
  }
}
