import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { runOperation, type Props } from '@/app/request';
import { CaptureScreen } from '@/components/controllers/capture-screen';

export const metadata: Metadata = { title: 'Goroutine dump' };

export default async function Page({ params }: Props): Promise<ReactNode> {
  const capture = await runOperation('savedCapture', params);
  return <CaptureScreen capture={capture} />;
}
