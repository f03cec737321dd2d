import type { ReactNode } from 'react';

export function ShowMore({
  onClick,
  children,
}: {
  onClick(): void;
  children: ReactNode;
}): ReactNode {
  return (
    <button
      type="button"
      onClick={onClick}
      className="w-full py-2.5 text-sm font-medium text-accent -outline-offset-2 hover:bg-sunken"
    >
      {children}
    </button>
  );
}
