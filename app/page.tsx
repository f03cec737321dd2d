import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { runOperation, type Props } from '@/app/request';
import { OverviewScreen } from '@/components/overview/overview-screen';

export const metadata: Metadata = { title: 'Overview · Tagtrail' };

export default async function Page({ searchParams }: Props): Promise<ReactNode> {
  const initial = await runOperation('overview', searchParams);
  return <OverviewScreen initial={initial} />;
}
