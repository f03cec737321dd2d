import '@fontsource-variable/inter/wght.css';
import '@fontsource-variable/jetbrains-mono/wght.css';
import type { Metadata } from 'next';
import { cookies } from 'next/headers';
import type { ReactNode } from 'react';
import { AppShell } from '@/components/shell/app-shell';
import { THEME_COOKIE } from '@/components/shell/cookies';
import './globals.css';
import { readFilterInUrl, rememberedFilter, runOperation } from './request';

export const metadata: Metadata = {
  title: { template: '%s · Tagtrail', default: 'Tagtrail' },
  description: 'The health of Flux image automation',
  icons: {
    icon: [
      { url: '/favicon.ico', sizes: '32x32' },
      { url: '/icon.svg', type: 'image/svg+xml' },
    ],
    apple: '/apple-touch-icon.png',
  },
  manifest: '/manifest.webmanifest',
};

export default async function Layout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const theme = (await cookies()).get(THEME_COOKIE)?.value;
  const [initial, choices, fleetFilter] = await Promise.all([
    runOperation('shell', readFilterInUrl()),
    runOperation('filterChoices'),
    rememberedFilter(),
  ]);
  return (
    <html
      lang="en"
      data-user={initial.signedInAs ?? undefined}
      data-theme={theme === 'light' || theme === 'dark' ? theme : undefined}
    >
      <body>
        <AppShell initial={initial} choices={choices} fleetFilter={fleetFilter}>
          {children}
        </AppShell>
      </body>
    </html>
  );
}
