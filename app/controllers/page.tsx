import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { forPage } from '@/app/request';
import { ControllersScreen } from '@/components/controllers/controllers-screen';
import { controllersView } from '@/lib/views/controllers';
import type { Query } from '@/lib/views/viewer';

export const metadata: Metadata = { title: 'Controllers' };

export default async function Page({
  searchParams,
}: {
  searchParams: Promise<Query>;
}): Promise<ReactNode> {
  const query = await searchParams;
  return <ControllersScreen initial={await forPage((viewer) => controllersView(viewer, query))} />;
}
