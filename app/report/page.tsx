import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { runOperation, type Props } from '@/app/request';
import { ReportScreen } from '@/components/report/report-screen';

export const metadata: Metadata = { title: 'Report' };

export default async function Page({ searchParams }: Props): Promise<ReactNode> {
  const initial = await runOperation('report', searchParams);
  return <ReportScreen initial={initial} />;
}
