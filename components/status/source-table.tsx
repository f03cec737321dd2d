import type { ReactNode } from 'react';
import { HealthLabel } from '@/components/ui/health';
import { OptionalAge } from '@/components/ui/live/clock';
import type { SourceRow } from '@/lib/features/status/status';
import { numeral } from '@/lib/text/words';

/**
 * `CustomResourceDefinition` is too long for a phone, and `PodEvent` is not a real Kubernetes kind, so these
 * two kinds are shown under other names.
 */
const KIND_NAMES: Record<string, string> = {
  CustomResourceDefinition: 'CRD',
  PodEvent: 'Events of pods',
};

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
          <th scope="col" className="text-right max-sm:pr-4">
            Objects
          </th>
          <th scope="col" className="w-32 text-right max-sm:hidden">
            Data as of
          </th>
        </tr>
      </thead>
      <tbody>
        {sources.map(({ kind, namespace, health, apiVersion, objects, asOf }) => (
          <tr key={`${kind} ${namespace}`}>
            <td className="font-medium wrap-anywhere">
              {KIND_NAMES[kind] ?? kind}{' '}
              {namespace && <span className="font-normal text-faint">in {namespace}</span>}
            </td>
            <td>
              <HealthLabel {...health} />
            </td>
            <td className="font-mono text-xs text-soft max-md:hidden">{apiVersion}</td>
            <td className="text-right text-soft tabular-nums max-sm:pr-4">
              {apiVersion ? numeral(objects) : '–'}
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
