import { FilterX } from 'lucide-react';
import type { ReactNode } from 'react';
import { buttonStyle } from '@/components/ui/button-style';
import { Caution } from '@/components/ui/caution';
import { Empty } from '@/components/ui/empty';
import type { FilterProblem } from '@/lib/model/filter-problem';
import { useChooseFilter } from './filter-picker';
import { useCurrentPage } from './navigation';

type Props = { problem: FilterProblem | null; children: ReactNode };

/**
 * Shows an explanation instead of the page when the owner or environment filter matches nothing, because an
 * empty list would suggest that there are no problems.
 */
export function FilterGuard({ problem, children }: Props): ReactNode {
  const { page } = useCurrentPage();
  const choose = useChooseFilter();
  const shown = page && !page.ignoresFilter ? problem : null;
  const clearButton = (className: string): ReactNode => (
    <button
      type="button"
      className={className}
      onClick={() => choose({ owner: '', environment: '' })}
    >
      Clear the filter
    </button>
  );
  return (
    <>
      {shown?.matchesNothing && (
        <Empty icon={FilterX} title="Nothing matches this filter" isPage>
          <p className="wrap-anywhere">{shown.message}</p>
          {clearButton(buttonStyle())}
        </Empty>
      )}
      {shown?.matchesNothing === false && (
        <Caution>
          <span>
            {shown.message} {clearButton('font-medium link')}
          </span>
        </Caution>
      )}
      {/* The page stays mounted, so that it loads its list as soon as the filter changes. */}
      <div hidden={shown?.matchesNothing} className="space-y-8">
        {children}
      </div>
    </>
  );
}
