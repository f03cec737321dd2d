import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { runOperation, type Props } from '@/app/request';
import { AuditScreen } from '@/components/audit/audit-screen';

export const metadata: Metadata = { title: 'Audit' };

export default async function Page({ searchParams }: Props): Promise<ReactNode> {
  const initial = await runOperation('audit', searchParams);
  return <AuditScreen initial={initial} />;
}
