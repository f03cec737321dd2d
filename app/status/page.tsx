import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { forPage } from '@/app/request';
import { StatusScreen } from '@/components/status/status-screen';
import { statusView } from '@/lib/views/status';

export const metadata: Metadata = { title: 'Status' };

export default async function Page(): Promise<ReactNode> {
  return <StatusScreen initial={await forPage(statusView)} />;
}
