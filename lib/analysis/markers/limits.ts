import { MIB } from '@/lib/text/quantity';

// An archive over either limit is rejected.
export const LARGEST_ARCHIVE = 100 * MIB;
export const LARGEST_UNPACKED = 500 * MIB;

// Exceeding any limit below marks the index as incomplete.
export const LARGEST_FILE = 8 * MIB;
/** Files with markers have a lower size limit, because they are fully parsed, which blocks the event loop. */
export const LARGEST_MARKED_FILE = MIB;
export const LONGEST_PATH = 1024;
export const MOST_ENTRIES = 100_000;
export const MOST_MARKERS = 20_000;
export const MOST_IMAGE_LINES = 20_000;
export const MOST_TAG_LINES = 50_000;
export const MOST_NAMED_PATHS = 500_000;

export const LONGEST_TEXT = 300;
