export const LONGEST_REASON = 500;
