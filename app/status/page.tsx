import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { runOperation } from '@/app/request';
import { StatusScreen } from '@/components/status/status-screen';

export const metadata: Metadata = { title: 'Status' };

export default async function Page(): Promise<ReactNode> {
  const initial = await runOperation('status');
  return <StatusScreen initial={initial} />;
}
