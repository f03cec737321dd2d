import { CircleSlash } from 'lucide-react';
import Link from 'next/link';
import type { ReactNode } from 'react';
import { buttonStyle } from '@/components/ui/button-style';
import { Empty } from '@/components/ui/empty';

export default function NotFound(): ReactNode {
  return (
    <Empty icon={CircleSlash} title="There is nothing here" isPage>
      <p>
        The link may be mistyped, or name an object or cluster that this Tagtrail does not watch.
      </p>
      <Link href="/" className={buttonStyle()}>
        Go to the overview
      </Link>
    </Empty>
  );
}
