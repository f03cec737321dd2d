import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { backend } from '@/app/backend';
import { forPage } from '@/app/request';
import { StatusScreen } from '@/components/status/status-screen';

export const metadata: Metadata = { title: 'Status' };

export default async function Page(): Promise<ReactNode> {
  return <StatusScreen initial={await forPage(backend.statusView)} />;
}
