import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { forPage } from '@/app/request';
import { CaptureScreen } from '@/components/captures/capture-screen';
import { captureView } from '@/lib/views/captures';

export const metadata: Metadata = { title: 'Goroutine dump' };

export default async function Page({
  params,
}: {
  params: Promise<{ id: string }>;
}): Promise<ReactNode> {
  const { id } = await params;
  return <CaptureScreen capture={await forPage((viewer) => captureView(viewer, id))} />;
}
