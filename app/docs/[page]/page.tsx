import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { backend } from '@/app/backend';
import { forPage } from '@/app/request';

export const metadata: Metadata = { title: 'Manual' };

export default async function Page({
  params,
}: {
  params: Promise<{ page: string }>;
}): Promise<ReactNode> {
  const { page } = await params;
  const html = await forPage((viewer) => backend.manualView(viewer, page));
  return <article className="manual" dangerouslySetInnerHTML={{ __html: html }} />;
}
