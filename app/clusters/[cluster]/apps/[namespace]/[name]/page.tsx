import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { runOperation, type Props } from '@/app/request';
import { AppScreen } from '@/components/apps/app-screen';
import type { ObjectAddress } from '@/lib/features/query';

export async function generateMetadata({ params }: Props<ObjectAddress>): Promise<Metadata> {
  const { namespace, name } = await params;
  return { title: `${namespace}/${name}` };
}

export default async function Page({ params, searchParams }: Props): Promise<ReactNode> {
  const initial = await runOperation('app', searchParams, params);
  return <AppScreen initial={initial} />;
}
