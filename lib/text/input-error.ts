/** A fault in what the user gave. Its message is shown as it is, with no stack. */
export class InputError extends Error {}
