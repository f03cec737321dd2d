import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { forPage } from '@/app/request';
import { OverviewScreen } from '@/components/overview/overview-screen';
import { overviewView } from '@/lib/views/overview';
import type { Query } from '@/lib/views/viewer';

export const metadata: Metadata = { title: 'Overview · Tagtrail' };

export default async function Page({
  searchParams,
}: {
  searchParams: Promise<Query>;
}): Promise<ReactNode> {
  const query = await searchParams;
  return <OverviewScreen initial={await forPage((viewer) => overviewView(viewer, query))} />;
}
