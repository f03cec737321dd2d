import { FileSearch } from 'lucide-react';
import type { ReactNode } from 'react';
import { Command } from '@/components/ui/command';
import { Empty } from '@/components/ui/empty';
import { HealthLabel } from '@/components/ui/health';
import type { AppMarkers } from '@/lib/features/apps/app-markers';
import { capitalise, numeral } from '@/lib/text/words';

export function MarkerList({ items, total, whyIncomplete, toPaste }: AppMarkers): ReactNode {
  if (total === 0) {
    return (
      <Empty
        icon={FileSearch}
        title={whyIncomplete ? 'No marker found' : 'No marker refers to this policy'}
      >
        <p className="wrap-anywhere">
          {whyIncomplete ??
            'A marker tells Flux which line to update. In Git, add this comment to the end of the line that sets the image.'}
        </p>
        {!whyIncomplete && <Command>{toPaste}</Command>}
      </Empty>
    );
  }
  return (
    <ul className="divide-y text-sm">
      {items.map(({ place, text, health, why }, index) => (
        <li key={index} className="px-4 py-2.5 wrap-anywhere">
          <p className="flex flex-wrap justify-between gap-x-4">
            <span className="font-medium">{place}</span>
            <HealthLabel {...health} />
          </p>
          <p className="mt-0.5 font-mono text-xs text-soft">{text}</p>
          {why && <p className="mt-0.5 text-xs text-faint">{capitalise(why)}.</p>}
        </li>
      ))}
      {(whyIncomplete ?? total > items.length) && (
        <li className="px-4 py-2 text-xs wrap-anywhere text-faint">
          {total > items.length && `And ${numeral(total - items.length)} more. `}
          {whyIncomplete}
        </li>
      )}
    </ul>
  );
}
