import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { runOperation, type Props } from '@/app/request';
import { ControllersScreen } from '@/components/controllers/controllers-screen';

export const metadata: Metadata = { title: 'Controllers' };

export default async function Page({ searchParams }: Props): Promise<ReactNode> {
  const initial = await runOperation('controllers', searchParams);
  return <ControllersScreen initial={initial} />;
}
