import { ArrowUpRight } from 'lucide-react';
import Link from 'next/link';
import { parseAsString, useQueryState } from 'nuqs';
import { useId, useState, type ReactNode } from 'react';
import { buttonStyle } from '@/components/ui/button-style';
import { FieldError } from '@/components/ui/field-error';
import { INPUT_STYLE } from '@/components/ui/field-style';
import type { AppDetail } from '@/lib/features/apps/app';
import { describeTagProgress } from '@/lib/features/apps/app-words';
import { TAG } from '@/lib/model/parse/image-objects';
import { listOf } from '@/lib/text/words';
import { Pipeline } from './pipeline';

export const tagParameter = parseAsString.withOptions({ history: 'push', scroll: true });

function TagForm({ requestedTag }: { requestedTag: string | null }): ReactNode {
  const [inUrl, setTag] = useQueryState('tag', tagParameter);
  const [typed, setTyped] = useState(inUrl && !TAG.test(inUrl) ? inUrl : '');
  const [isInvalid, setInvalid] = useState(typed !== '');
  const errorId = useId();
  const submit = (): void => {
    // People often paste a full image reference from a build log, so keep only its tag.
    const tag = typed.trim().split('@')[0]?.split(':').at(-1) ?? '';
    const isValid = typed.trim() === '' || TAG.test(tag);
    setInvalid(!isValid);
    if (!isValid) return;
    setTyped('');
    void setTag(tag || null);
  };
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        submit();
      }}
      className="shrink-0"
    >
      {' '}
      <div className="flex gap-2 sm:justify-end">
        {' '}
        <input
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
          aria-invalid={isInvalid}
          aria-describedby={isInvalid ? errorId : undefined}
          name="tag"
          aria-label="Tag to trace"
          placeholder="Another tag"
          autoComplete="off"
          spellCheck={false}
          className={`${INPUT_STYLE} h-8 text-sm sm:w-36`}
        />
        <button type="submit" className={buttonStyle()}>
          Trace
        </button>
        {requestedTag && (
          <button type="button" className={buttonStyle()} onClick={() => void setTag(null)}>
            Newest{' '}
          </button>
        )}{' '}
      </div>
      <div className="sm:max-w-72">
        <FieldError id={errorId}>
          {isInvalid &&
            `Enter a valid tag: up to 128 letters, digits, dots, dashes and underscores.${typed.includes('+') ? ' Registries do not allow + in a tag, so try _ instead.' : ''}`}
        </FieldError>
      </div>
    </form>
  );
}

export function TraceCard({ detail }: { detail: AppDetail }): ReactNode {
  const { image, tag, defaultTag, stoppedAt, blocker, compareUrl, automation } = detail;
  return (
    <section className="card">
      <div className="flex justify-between gap-x-6 gap-y-3 border-b p-4 max-sm:flex-col sm:items-center">
        <div className="min-w-0 wrap-anywhere">
          <h2 className="text-lg font-semibold tracking-tight">{describeTagProgress(detail)}</h2>
          {detail.pin && <p className="text-sm text-soft">{detail.pin}</p>}{' '}
          {!stoppedAt && blocker && (
            <p className="text-sm text-soft">The next new tag will not be deployed. {blocker}</p>
          )}
          <p className="mt-0.5 flex flex-wrap items-baseline gap-x-4 text-sm text-faint">
            <code className="text-xs">{image}</code>
            {detail.running.some((each) => each !== tag) && (
              <span>
                Now running <code className="text-xs text-ink">{detail.running.join(', ')}</code>
              </span>
            )}
            {detail.environments.length > 0 && <span>In {listOf(detail.environments)}</span>}
            {detail.owner && <span>Owned by {detail.owner}</span>}
            {automation && (
              <Link href={automation.href} prefetch={false} className="link">
                Automation {automation.name}
              </Link>
            )}
            {compareUrl && (
              <a
                href={compareUrl}
                target="_blank"
                rel="noreferrer"
                className="inline-flex items-center link"
              >
                Compare the branches <ArrowUpRight aria-hidden className="size-3.5" />
              </a>
            )}
          </p>
        </div>
        <TagForm requestedTag={tag === defaultTag ? null : tag} />
      </div>
      <div className="p-4">
        <Pipeline {...detail} />
      </div>
    </section>
  );
}
