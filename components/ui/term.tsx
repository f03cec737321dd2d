import Link from 'next/link';
import type { ReactNode } from 'react';

/** Links a term to its definition. `id` is the anchor of a heading in docs/glossary.md. */
export function Term({ id, children }: { id: string; children: string }): ReactNode {
  return (
    <Link
      href={`/docs/glossary#${id}`}
      prefetch={false}
      title="See the definition in the glossary"
      className="underline decoration-faint decoration-dotted decoration-1 underline-offset-4 hover:text-accent hover:decoration-accent"
    >
      {children}
    </Link>
  );
}
