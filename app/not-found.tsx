import { CircleSlash } from 'lucide-react';
import Link from 'next/link';
import type { ReactNode } from 'react';
import { buttonStyle } from '@/components/ui/button-style';
import { Empty } from '@/components/ui/empty';

export default function NotFound(): ReactNode {
  return (
    <Empty icon={CircleSlash} title="Page not found" isPage>
      <p>
        The link may be mistyped, or it may refer to an object or cluster that Tagtrail does not
        monitor.
      </p>
      <Link href="/" className={buttonStyle()}>
        Go to the overview
      </Link>
    </Empty>
  );
}
