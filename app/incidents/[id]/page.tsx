import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { runOperation, type Props } from '@/app/request';
import { IncidentScreen } from '@/components/incidents/incident-screen';

export const metadata: Metadata = { title: 'Incident' };

export default async function Page({ params, searchParams }: Props): Promise<ReactNode> {
  const initial = await runOperation('incident', searchParams, params);
  return <IncidentScreen initial={initial} />;
}
