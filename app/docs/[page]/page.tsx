import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { forPage } from '@/app/request';
import { manualView } from '@/lib/views/manual';

export const metadata: Metadata = { title: 'Manual' };

export default async function Page({
  params,
}: {
  params: Promise<{ page: string }>;
}): Promise<ReactNode> {
  const { page } = await params;
  const html = await forPage((viewer) => manualView(viewer, page));
  return <article className="manual" dangerouslySetInnerHTML={{ __html: html }} />;
}
