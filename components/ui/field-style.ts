export const SELECT_STYLE =
  'h-8 max-w-full rounded-lg border border-line-strong bg-card px-2 text-sm';

export const INPUT_STYLE =
  'w-full rounded-lg border border-line-strong px-3 font-normal placeholder:text-faint';
