/** An error in the user's input. Its message is shown to the user without a stack trace. */
export class InputError extends Error {}
