import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { runOperation, type Props } from '@/app/request';
import { ObjectsScreen } from '@/components/objects/objects-screen';

export const metadata: Metadata = { title: 'Objects' };

export default async function Page({ searchParams }: Props): Promise<ReactNode> {
  const initial = await runOperation('objects', searchParams);
  return <ObjectsScreen initial={initial} />;
}
