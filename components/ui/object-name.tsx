import type { ReactNode } from 'react';

export function ObjectName({
  namespace,
  name,
}: {
  namespace: string | null;
  name: string;
}): ReactNode {
  return (
    <span className="wrap-anywhere">
      {namespace && <span className="font-normal text-faint">{namespace}/</span>}
      <wbr />
      {name}
    </span>
  );
}
