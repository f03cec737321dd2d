import type { ReactNode } from 'react';

export function Commit({ commit, url }: { commit: string; url: string | null }): ReactNode {
  const short = <code className="text-xs">{commit.slice(0, 7)}</code>;
  return url ? (
    <a
      href={url}
      target="_blank"
      rel="noreferrer"
      title="Open the commit"
      className="link underline decoration-accent/40"
    >
      {short}
    </a>
  ) : (
    short
  );
}
