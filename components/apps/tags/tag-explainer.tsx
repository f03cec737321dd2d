import { Tags } from 'lucide-react';
import { usePathname } from 'next/navigation';
import { useDeferredValue, useMemo, useState, type ReactNode } from 'react';
import { buttonStyle } from '@/components/ui/button-style';
import { Caution } from '@/components/ui/caution';
import { EditList } from '@/components/ui/edit-list';
import { Empty } from '@/components/ui/empty';
import { FieldError } from '@/components/ui/field-error';
import { INPUT_STYLE } from '@/components/ui/field-style';
import { useDraft } from '@/components/ui/live/use-draft';
import { Section } from '@/components/ui/section';
import { isNewerTag } from '@/lib/analysis/fleet/holds';
import { parsePastedTags } from '@/lib/analysis/tags/pasted';
import { widenRangeTo } from '@/lib/analysis/tags/patches';
import { selectTag, type TagPolicy } from '@/lib/analysis/tags/select-tag';
import { proposePolicy, type TagChoice } from '@/lib/features/apps/tag-edits';
import { count } from '@/lib/text/words';
import { PolicyForm } from './policy-form';
import { RollbackDialog, usePin } from './rollback-dialog';
import { VerdictTable } from './verdict-table';

const ANY_VERSION: TagPolicy = { order: { by: 'semver', range: '>=0.0.0' }, filter: null };

function describeVisibleTags({ tags, tagCount, isProvider }: TagChoice): string {
  if (isProvider)
    return 'An input provider shows only the tags that it exports. Paste others to see them judged.';
  if (tagCount === 0) return 'No scan has found a tag.';
  return tagCount > tags.length
    ? `Flux shows only ${tags.length} of the ${count(tagCount, 'tag')}: the last in text order, which need not be the newest.`
    : `Flux shows up to ten tags, in text order. The last scan found ${tagCount}.`;
}

export function TagExplainer({ choice }: { choice: TagChoice }): ReactNode {
  const [draft, setDraft] = useState<TagPolicy | null>(null);
  const [text, setText] = useDraft(`tags ${usePathname()}`);
  const [pinning, setPinning] = usePin();
  const policy = draft ?? choice.policy ?? ANY_VERSION;
  const [tried, typed] = [useDeferredValue(policy), useDeferredValue(text)];
  const pasted = useMemo(() => parsePastedTags(typed), [typed]);
  const { verdicts, error } = useMemo(
    () => selectTag(tried, [choice.selected ?? [], choice.tags, pasted.tags].flat()),
    [tried, choice.selected, choice.tags, pasted],
  );
  const proposal = draft && proposePolicy(choice, draft, pasted.tags);
  const [newer] = verdicts
    .filter(
      ({ tag, outcome }) =>
        outcome === 'out-of-range' && (!choice.selected || isNewerTag(tag, choice.selected)),
    )
    .sort((a, b) => (isNewerTag(a.tag, b.tag) ? -1 : 1));
  const wider = !draft && newer && widenRangeTo(policy, newer.tag);
  const widened = wider && proposePolicy(choice, wider, pasted.tags).edit ? wider : null;
  return (
    <Section title="Why this tag?">
      <div className="grid card max-lg:divide-y lg:grid-cols-[minmax(0,1fr)_22rem] lg:divide-x">
        <div className="flex min-w-0 flex-col justify-between">
          {verdicts.length > 0 ? (
            <VerdictTable
              verdicts={verdicts}
              selected={choice.selected}
              failedTags={choice.failedTags}
              onPin={setPinning}
            />
          ) : (
            <Empty icon={Tags} title="Nothing is selected">
              {error}
            </Empty>
          )}
          <p role="status" className="border-t px-4 py-2 text-xs text-faint">
            {verdicts.length > 0 && error && (
              <strong className="font-medium text-warning">The policy fails. {error} </strong>
            )}
            {describeVisibleTags(choice)}
          </p>
        </div>
        <div className="min-w-0 space-y-3 p-4">
          <div className="flex h-6 items-center justify-between">
            <h3 className="text-sm font-semibold">Try another policy</h3>
            {draft && (
              <button
                type="button"
                className={buttonStyle('quiet', 'px-2')}
                onClick={() => setDraft(null)}
              >
                Reset
              </button>
            )}
          </div>
          {newer && widened && (
            <p className="text-sm text-soft">
              {newer.tag} is outside the range.{' '}
              <button type="button" className="font-medium link" onClick={() => setDraft(widened)}>
                Show the change that selects it
              </button>
            </p>
          )}
          <PolicyForm policy={policy} onChange={setDraft} />
          <label className="block text-xs text-faint">
            More tags
            {pasted.ignored > 0 && ` (${count(pasted.ignored, 'word is', 'words are')} no tag)`}
            <textarea
              rows={2}
              value={text}
              spellCheck={false}
              placeholder="Paste the output of crane ls or skopeo list-tags"
              onChange={(event) => setText(event.target.value)}
              className={`${INPUT_STYLE} mt-1 block py-1.5 font-mono text-ink placeholder:font-sans`}
            />
          </label>
          {proposal?.refusal && <FieldError>{proposal.refusal}</FieldError>}
          {proposal?.edit && <EditList edits={[proposal.edit]} />}
          {proposal?.edit && choice.isSuspended && (
            <Caution>It is suspended, so it ignores a change until you resume it.</Caution>
          )}
        </div>{' '}
      </div>{' '}
      {pinning && (
        <RollbackDialog
          choice={choice}

          tag={pinning}
          onClose={() => setPinning(null)}
        />
      )}
    </Section>
  );
}
