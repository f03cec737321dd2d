const NO_ANSWER = 'Tagtrail did not answer. The audit log shows whether it went through.';

/** Why a server action threw. When the gate turned it away, the message is the gate's answer. */
export function whyNoResult(thrown: unknown): string {
  try {
    const { error } = JSON.parse((thrown as Error).message) as { error: { message?: string } };
    return error.message ?? NO_ANSWER;
  } catch {
    return NO_ANSWER;
  }
}
