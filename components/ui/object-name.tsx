import type { ReactNode } from 'react';
import { EVERY_NAMESPACE } from '@/lib/model/mentions';

export function ObjectName({
  namespace,
  name,
}: {
  namespace: string | null;
  name: string;
}): ReactNode {
  return (
    <span className="wrap-anywhere">
      {namespace && namespace !== EVERY_NAMESPACE && (
        <span className="font-normal text-faint">{namespace}/</span>
      )}
      <wbr />
      {name}
    </span>
  );
}
