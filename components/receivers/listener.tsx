import { LoaderCircle } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Command } from '@/components/ui/command';
import { HealthLabel } from '@/components/ui/health';
import { Age } from '@/components/ui/live/clock';
import type { ReceiverCard } from '@/lib/features/receivers/receivers';
import { count } from '@/lib/text/words';

/** Shows the webhooks that a Receiver has had since this component was mounted. */
export function Listener({ receiver }: { receiver: ReceiverCard }): ReactNode {
  const [before] = useState(receiver);
  const arrivals = receiver.arrivals.filter(
    ({ at }) => Date.parse(at) > Date.parse(before.lastDeliveryAt ?? '1970'),
  );
  const answers = (before.answers ? (receiver.answers ?? []) : [])
    .map(({ status, total }) => ({
      status,
      added: total - (before.answers?.find((each) => each.status === status)?.total ?? 0),
    }))
    .filter(({ status, added }) => added > 0 && (status !== '200' || arrivals.length === 0));
  return (
    <div className="grid gap-x-10 gap-y-4 border-t bg-sunken/40 p-4 text-sm md:grid-cols-2">
      <div role="status" className="min-w-0 space-y-2 wrap-anywhere">
        {arrivals.map(({ target, at, isHandled }) => (
          <p key={target}>
            <HealthLabel level="healthy" label="A webhook arrived" />{' '}
            <span className="text-faint">
              <Age at={at} />
            </span>
            <span className="block pl-5 text-soft">
              The webhook triggered {target}, which {isHandled ? 'has run' : 'has not run yet'}.
            </span>
          </p>
        ))}
        {answers.map(({ status, added }) => (
          <p key={status}>
            <HealthLabel level="warning" label={`${count(added, 'request')} got HTTP ${status}`} />
            <span className="block pl-5 text-soft">
              None of this Receiver’s targets was triggered. Flux counts requests for all Receivers
              together, so another Receiver may have been called.
            </span>
          </p>
        ))}
        <p className="flex gap-1.5 text-soft">
          <LoaderCircle
            aria-hidden
            className="mt-0.5 size-3.5 shrink-0 text-faint motion-safe:animate-spin"
          />
          <span>
            Waiting for a webhook. Push an image or a commit, or send a test webhook from your
            registry or Git host.{' '}
            {receiver.answers
              ? 'Rejected requests take a minute or two to appear, because they are read from metrics.'
              : 'Rejected requests will not appear, because Tagtrail has no metrics for them.'}
          </span>
        </p>
      </div>
      <div className="min-w-0 space-y-2">
        <p className="text-soft">
          The webhook path is a credential, so Tagtrail never shows it. To print the path, run:
        </p>
        <Command>{receiver.pathCommand}</Command>
      </div>
    </div>
  );
}
