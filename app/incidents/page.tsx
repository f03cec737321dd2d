import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { runOperation, type Props } from '@/app/request';
import { IncidentsScreen } from '@/components/incidents/incidents-screen';

export const metadata: Metadata = { title: 'Incidents' };

export default async function Page({ searchParams }: Props): Promise<ReactNode> {
  const initial = await runOperation('incidents', searchParams);
  return <IncidentsScreen initial={initial} />;
}
