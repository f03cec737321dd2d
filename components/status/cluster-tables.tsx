import type { ReactNode } from 'react';
import { OptionalAge } from '@/components/live/clock';
import { HealthLabel } from '@/components/ui/health';
import { ObjectName } from '@/components/ui/object-name';
import { capitalise } from '@/lib/text/words';
import type { ControllerRow, SourceRow } from '@/lib/views/status';

export function SourceTable({ sources }: { sources: SourceRow[] }): ReactNode {
  return (
    <table className="data-table border-separate border-spacing-0 card">
      <thead>
        <tr>
          <th scope="col" className="md:w-[32%]">
            Kind
          </th>
          <th scope="col" className="md:w-36">
            State
          </th>
          <th scope="col" className="max-md:hidden">
            API version
          </th>
          <th scope="col" className="text-right">
            Objects
          </th>
          <th scope="col" className="w-32 text-right max-sm:hidden">
            Judged as of
          </th>
        </tr>
      </thead>
      <tbody>
        {sources.map(({ kind, namespace, health, apiVersion, objects, asOf }) => (
          <tr key={`${kind} ${namespace}`}>
            <td className="font-medium">
              {kind} {namespace && <span className="font-normal text-faint">in {namespace}</span>}
            </td>
            <td>
              <HealthLabel {...health} />
            </td>
            <td className="font-mono text-xs text-soft max-md:hidden">{apiVersion}</td>
            <td className="text-right text-soft tabular-nums">
              {apiVersion ? objects.toLocaleString('en-US') : '–'}
            </td>
            <td className="text-right text-soft max-sm:hidden">
              <OptionalAge at={asOf} otherwise="Never read" />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function ControllerTable({ controllers }: { controllers: ControllerRow[] }): ReactNode {
  return (
    <table className="data-table border-separate border-spacing-0 card">
      <thead>
        <tr>
          <th scope="col" className="md:w-[32%]">
            Controller
          </th>
          <th scope="col" className="md:w-36">
            State
          </th>
          <th scope="col" className="max-sm:hidden">
            Version
          </th>
          <th scope="col" className="max-md:hidden">
            Watches
          </th>
          <th scope="col" className="text-right max-md:hidden">
            Workers
          </th>
          <th scope="col" className="text-right max-lg:hidden">
            Longest retry
          </th>
          <th scope="col" className="w-32 text-right max-sm:hidden">
            Leader elected
          </th>
        </tr>
      </thead>
      <tbody className="text-soft">
        {controllers.map((row) => (
          <tr key={`${row.namespace}/${row.name}`}>
            <td className="font-medium text-ink">
              <ObjectName {...row} />
            </td>
            <td>
              <HealthLabel {...row.health} />
            </td>
            <td className="font-mono text-xs max-sm:hidden">{row.version ?? 'Not known'}</td>
            <td className="wrap-anywhere max-md:hidden">{capitalise(row.scope)}</td>
            <td className="text-right tabular-nums max-md:hidden">{row.workers}</td>
            <td className="text-right max-lg:hidden">{row.maxRetryDelay}</td>
            <td className="text-right max-sm:hidden">
              <OptionalAge at={row.leaderSince} otherwise="No Lease" />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
