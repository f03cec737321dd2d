import { Plus } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { HealthLabel } from '@/components/ui/health';
import { Age } from '@/components/ui/live/clock';
import { ObjectName } from '@/components/ui/object-name';
import { Pager } from '@/components/ui/pager';
import type { CoverageList, SourceAddress } from '@/lib/features/receivers/coverage';
import { capitalise } from '@/lib/text/words';
import { SetupDialog } from './setup-dialog';

export function CoverageTable({
  coverage,
  showCluster,
}: {
  coverage: CoverageList;
  showCluster: boolean;
}): ReactNode {
  const [adding, setAdding] = useState<SourceAddress | null>(null);
  return (
    <>
      <table className="data-table">
        <thead>
          <tr>
            <th scope="col">Source</th>
            <th scope="col">Webhook</th>
            <th scope="col" className="max-md:hidden">
              Polls every
            </th>
            <th scope="col" className="text-right">
              <span className="max-sm:sr-only">Receiver</span>
            </th>
          </tr>
        </thead>
        <tbody>
          {coverage.items.map(
            ({ address, noun, host, health, isCovered, receiver, lastDeliveryAt, interval }) => (
              <tr key={Object.values(address).join()}>
                <td>
                  <span className="font-medium">
                    <ObjectName {...address} />
                  </span>
                  <span className="block text-xs wrap-anywhere text-faint">
                    {capitalise(noun)} at {host}
                    {showCluster && `, on ${address.cluster}`}
                  </span>
                </td>
                <td>
                  <HealthLabel {...health} />
                  <span className="block text-xs text-faint">
                    {receiver && !isCovered
                      ? `Receiver ${receiver} cannot trigger this source`
                      : lastDeliveryAt && <Age at={lastDeliveryAt} />}
                  </span>
                </td>
                <td className="text-soft max-md:hidden">{interval}</td>
                <td className="text-right text-soft">
                  {isCovered ? (
                    <span className="max-sm:hidden">{receiver}</span>
                  ) : (
                    <button
                      type="button"
                      aria-label={`Add a Receiver for ${address.namespace}/${address.name}`}
                      className="inline-flex items-center gap-1 py-1 font-medium link"
                      onClick={() => setAdding(address)}
                    >
                      <Plus aria-hidden className="size-3.5" />
                      <span>
                        Add<span className="max-sm:hidden"> a Receiver</span>
                      </span>
                    </button>
                  )}
                </td>
              </tr>
            ),
          )}
        </tbody>
      </table>
      <Pager list={coverage} />
      {adding && <SetupDialog address={adding} onClose={() => setAdding(null)} />}
    </>
  );
}
