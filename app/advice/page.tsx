import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { runOperation, type Props } from '@/app/request';
import { AdviceScreen } from '@/components/advice/advice-screen';

export const metadata: Metadata = { title: 'Advice' };

export default async function Page({ searchParams }: Props): Promise<ReactNode> {
  const initial = await runOperation('advice', searchParams);
  return <AdviceScreen initial={initial} />;
}
