import type { ReactNode } from 'react';
import { CopyButton } from './command';

/** YAML to add to a file in Git. It has no download, since a saved file could replace one of the same name. */
export function Snippet({ children }: { children: string }): ReactNode {
  return (
    <div className="relative rounded-lg border bg-sunken">
      <pre
        tabIndex={0}
        className="max-h-96 overflow-auto py-2 pr-10 pl-3 text-xs leading-5 text-soft -outline-offset-2"
      >
        {children}
      </pre>
      <div className="absolute top-0.5 right-0.5 flex rounded-lg bg-sunken">
        <CopyButton text={children} label="Copy the YAML" />
      </div>
    </div>
  );
}
