export const MEBIBYTE = 1024 * 1024;

// Past either of these an archive is refused.
export const LARGEST_ARCHIVE = 100 * MEBIBYTE;
export const LARGEST_UNPACKED = 500 * MEBIBYTE;

// Past any of these the index is incomplete.
export const LARGEST_FILE = 8 * MEBIBYTE;
/** Lower, because a file with a marker is parsed, and nothing else runs meanwhile. */
export const LARGEST_MARKED_FILE = MEBIBYTE;
export const LONGEST_PATH = 1024;
export const MOST_ENTRIES = 100_000;
export const MOST_MARKERS = 20_000;
export const MOST_IMAGE_LINES = 20_000;

export const LONGEST_TEXT = 300;
