import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { runOperation, type Props } from '@/app/request';
import { ReceiversScreen } from '@/components/receivers/receivers-screen';

export const metadata: Metadata = { title: 'Receivers' };

export default async function Page({ searchParams }: Props): Promise<ReactNode> {
  const initial = await runOperation('receivers', searchParams);
  return <ReceiversScreen initial={initial} />;
}
