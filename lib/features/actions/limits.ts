export const MAX_REASON_LENGTH = 500;
export const MAX_NOTE_LENGTH = 4000;

export const MUTE_LENGTHS = ['1h', '4h', '1d', '7d', '30d'] as const;
export const LINK_LIFETIMES = ['1h', '1d', '7d', '30d', '90d', '365d'] as const;
