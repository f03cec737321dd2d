import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { backend } from '@/app/backend';
import { forPage } from '@/app/request';
import { OverviewScreen } from '@/components/overview/overview-screen';
import type { Query } from '@/lib/views/viewer';

export const metadata: Metadata = { title: 'Overview · Tagtrail' };

export default async function Page({
  searchParams,
}: {
  searchParams: Promise<Query>;
}): Promise<ReactNode> {
  const query = await searchParams;
  return (
    <OverviewScreen initial={await forPage((viewer) => backend.overviewView(viewer, query))} />
  );
}
