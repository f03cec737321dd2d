'use client';

import { Download } from 'lucide-react';
import Link from 'next/link';
import type { ReactNode } from 'react';
import { BlindSpots } from '@/components/findings/blind-spots';
import { buttonStyle } from '@/components/ui/button-style';
import { Age } from '@/components/ui/live/clock';
import { Facts, Section } from '@/components/ui/section';
import type { CapturePage } from '@/lib/features/controllers/captures';
import { formatDuration, MINUTE } from '@/lib/text/time';
import { count } from '@/lib/text/words';
import { GroupList } from './group-list';
import { LogLines } from './log-lines';

function Signatures({ signatures }: CapturePage): ReactNode {
  if (signatures.length === 0)
    return (
      <p className="card p-4 text-sm text-soft">
        Tagtrail recognises no known problem in this dump. If you suspect a leak, start with the
        stack that has the most goroutines.
      </p>
    );
  return (
    <ul className="divide-y card">
      {signatures.map(({ signature, title, explanation, waitMinutes, ...each }) => (
        <li key={signature} className="p-4">
          <p>
            <span className="mr-2.5 font-semibold">{title}</span>
            <span className="inline-block text-sm text-faint">
              {count(each.count, 'goroutine')}
              {waitMinutes && `, waiting up to ${formatDuration(waitMinutes * MINUTE)}`}
            </span>
          </p>
          <p className="mt-1 text-soft">{explanation}</p>
        </li>
      ))}
    </ul>
  );
}

export function CaptureScreen({ capture }: { capture: CapturePage }): ReactNode {
  const { id, at, pod, actor, occasion, controller, total, groups, log, problems } = capture;
  return (
    <>
      <div className="space-y-4">
        <header className="flex flex-wrap items-end justify-between gap-4">
          <div className="min-w-0">
            <Link
              href={controller.href}
              className="text-sm wrap-anywhere text-faint hover:text-ink"
            >
              {controller.name}
            </Link>
            <h1 className="text-2xl font-semibold tracking-tight">
              {occasion === 'restart' ? 'Evidence from before a restart' : 'Goroutine dump'}
            </h1>
          </div>
          {total !== null && (
            <a href={`/api/ui/dumps/${id}`} download className={buttonStyle()}>
              <Download aria-hidden /> Download the dump
            </a>
          )}
        </header>
        {total !== null && <Signatures {...capture} />}
        {problems.length > 0 && <BlindSpots spots={problems.map((message) => ({ message }))} />}
        <div className="card">
          <Facts
            facts={[
              ['Taken', <Age key="at" at={at} />],
              ['By', actor],
              ['Pod', pod],
              ['Goroutines', total?.toLocaleString('en-US') ?? 'Not read'],
            ]}
          />
        </div>
      </div>
      {groups.length > 0 && <GroupList groups={groups} />}
      {log.length > 0 && (
        <Section title="The controller’s last log lines" total={log.length}>
          <div className="overflow-hidden card">
            <LogLines lines={log} showObject />
          </div>
        </Section>
      )}
    </>
  );
}
