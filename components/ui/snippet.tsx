import type { ReactNode } from 'react';
import { CopyButton } from './command';

/**
 * Shows YAML for the user to copy into a file in Git. There is no download button, because a downloaded file
 * could overwrite an existing file of the same name.
 */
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
