import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { runOperation, type Props } from '@/app/request';

export const metadata: Metadata = { title: 'Manual' };

export default async function Page({ params }: Props): Promise<ReactNode> {
  const html = await runOperation('manual', params);
  return <article className="manual" dangerouslySetInnerHTML={{ __html: html }} />;
}
