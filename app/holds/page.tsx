import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { runOperation, type Props } from '@/app/request';
import { HoldsScreen } from '@/components/holds/holds-screen';

export const metadata: Metadata = { title: 'Holds' };

export default async function Page({ searchParams }: Props): Promise<ReactNode> {
  const initial = await runOperation('holds', searchParams);
  return <HoldsScreen initial={initial} />;
}
