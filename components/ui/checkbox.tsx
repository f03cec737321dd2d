import type { ReactNode } from 'react';

export function Checkbox({
  isOn,
  onChange,
  children,
}: {
  isOn: boolean;
  onChange(isOn: boolean): void;
  children: string;
}): ReactNode {
  return (
    <label className="flex items-center gap-2 text-sm">
      <input
        type="checkbox"
        checked={isOn}
        onChange={(event) => onChange(event.target.checked)}
        className="size-4 shrink-0 accent-accent-fill"
      />
      {children}
    </label>
  );
}
