import { clsx } from 'clsx';
import { ArrowRight, Undo2 } from 'lucide-react';
import Link from 'next/link';
import { Fragment, useId, useState, type ReactNode } from 'react';
import { ActionButton, ControllerButton } from '@/components/actions/action-button';
import { buttonStyle } from '@/components/ui/button-style';
import { Disclosure } from '@/components/ui/disclosure';
import { HealthLabel } from '@/components/ui/health';
import { LocalTime, Remaining } from '@/components/ui/live/clock';
import { ShowMore } from '@/components/ui/show-more';
import type { Problem, ProblemMember } from '@/lib/features/findings/problems';
import { idOf, keyOf } from '@/lib/model/objects';
import { shortenHashes } from '@/lib/text/tags';
import { capitalise, count, listOf, numeral } from '@/lib/text/words';
import { FindingDetail } from './finding-detail';
import { Prose } from './prose';

type MembersProps = { problem: Problem; shown: ProblemMember; onShow(id: string): void };

function describeShape({ members }: Problem): { isOneObject: boolean; hasSymptoms: boolean } {
  const [{ finding: root }] = members;
  return {
    isOneObject: new Set(members.map(({ finding }) => idOf(finding.object))).size === 1,
    // Symptoms of another kind than their root are set apart from it. Findings of one kind are just a list.
    hasSymptoms: members.some(
      ({ finding }) => finding.causedBy === root.id && finding.title !== root.title,
    ),
  };
}

function Members({ problem, shown, onShow }: MembersProps): ReactNode {
  const { members, total } = problem;
  const { isOneObject, hasSymptoms } = describeShape(problem);
  const [{ finding: root }] = members;
  return (
    <div
      role="group"
      aria-label={isOneObject || hasSymptoms ? 'Symptoms' : 'Affected objects'}
      className="mt-2.5 flex flex-wrap items-center gap-1.5 text-xs"
    >
      {members.map(({ finding: { id, object, title } }, index) => (
        <Fragment key={id}>
          {hasSymptoms && index < 2 && (
            <span className={clsx('text-faint', index > 0 && 'sm:ml-2')}>
              {index === 0 ? 'Root cause' : total > 2 ? 'Symptoms' : 'Symptom'}
            </span>
          )}
          <button
            type="button"
            aria-pressed={id === shown.finding.id}
            onClick={() => onShow(id)}
            className={clsx(
              'max-w-full rounded-md border px-2 py-1 text-left wrap-anywhere',
              id === shown.finding.id
                ? 'border-accent/40 bg-accent/8 text-accent'
                : 'text-soft hover:bg-sunken',
            )}
          >
            {isOneObject || (index > 0 && idOf(object) === idOf(root.object))
              ? title
              : `${object.namespace}/${object.name}`}
          </button>
        </Fragment>
      ))}
      {total > members.length && (
        <span className="px-1 text-faint">and {numeral(total - members.length)} more</span>
      )}
    </div>
  );
}

function MemberActions({
  member,
  isOneOfMany,
  currentHref,
}: {
  member: ProblemMember;
  isOneOfMany: boolean;
  currentHref?: string;
}): ReactNode {
  const { controls, restart, rollBack, href, finding } = member;
  const isHere = href === currentHref;
  // On an automation's own page, omit the action button, because the page header already has it.
  const action = isHere && finding.object.kind === 'ImageUpdateAutomation' ? null : member.action;
  return (
    <div className="flex max-w-full shrink-0 flex-wrap gap-2 empty:hidden">
      {rollBack && (
        <Link href={rollBack.href} prefetch={false} className={buttonStyle('primary')}>
          <Undo2 aria-hidden />
          Roll back to {shortenHashes(rollBack.tag)}
        </Link>
      )}
      {action && controls && (
        <ActionButton
          verb={action}
          controls={controls}
          subject={isOneOfMany ? keyOf(controls.target) : undefined}
          {...controls.actions[action]}
        />
      )}
      {restart && !(isHere && finding.object.kind === 'Deployment') && (
        <ControllerButton verb="restart" controls={restart} variant="primary" />
      )}
      {!isHere && (
        <Link href={href} prefetch={false} className={buttonStyle()}>
          Open <ArrowRight aria-hidden />
        </Link>
      )}
    </div>
  );
}

type Options = {
  currentHref?: string;
  showCluster?: boolean;
  /** Shortens each problem to two lines until it is expanded. Use this for long lists. */
  isBrief?: boolean;
  /** Returns the path of the page that lists the apps affected by a problem. */
  appsPathOf?(problem: Problem): string;
};

function ProblemItem({
  problem,
  isFirst,
  currentHref,
  showCluster,
  isBrief = false,
  appsPathOf,
}: Options & { problem: Problem; isFirst: boolean }): ReactNode {
  const [lead] = problem.members;

  const [shownId, setShownId] = useState(lead.finding.id);
  const detailId = useId();
  const shown = problem.members.find(({ finding }) => finding.id === shownId) ?? lead;
  const { severity, title, object, since, summary, muted, accepted } = shown.finding;
  // Only the first render decides whether this item starts expanded, so that items do not expand or collapse
  // when the list is reordered.
  const [isOpen, setOpen] = useState(
    isFirst && !isBrief && severity !== 'info' && !muted && !accepted,
  );
  const isShort = isBrief && !isOpen;
  const { isOneObject } = describeShape(problem);
  // The summary and the buttons are about one object, so a row that counts the apps of several always names them.
  const isList =
    !isOneObject && problem.members.every(({ finding }) => finding.code === lead.finding.code);
  const apps = count(problem.apps, 'app');
  return (
    <li>
      <div
        className={clsx(
          'flex items-start gap-x-6 gap-y-3 px-4 max-sm:flex-col',
          isBrief ? 'py-3' : 'py-4',
        )}
      >
        {' '}
        <div className="max-w-full min-w-0 flex-1">
          <div className="flex flex-wrap items-center gap-x-2.5 gap-y-1">
            <HealthLabel
              level={shown.isCurrent && !accepted ? severity : 'info'}
              label={
                shown.isOver ? `Was ${severity}` : accepted ? 'Accepted' : capitalise(severity)
              }
              isPill
            />
            <Disclosure isOpen={isOpen} controls={detailId} onToggle={setOpen}>
              {title}
            </Disclosure>
            <p className="flex flex-wrap gap-x-1.5 text-sm text-faint *:not-first:before:mr-1.5 *:not-first:before:content-['·']">
              {since && (
                <span>
                  since <LocalTime at={since} />
                </span>
              )}
              {problem.apps > 0 && (
                <span>
                  {appsPathOf ? (
                    <Link
                      href={appsPathOf(problem)}
                      prefetch={false}
                      className="mention text-faint!"
                    >
                      {apps}
                    </Link>
                  ) : (
                    apps
                  )}
                </span>
              )}
              {problem.environments.length > 0 && (
                <span className="wrap-anywhere">{listOf(problem.environments)}</span>
              )}
              {showCluster && <span className="wrap-anywhere">{object.cluster}</span>}
            </p>
          </div>
          <p
            className={clsx(
              'wrap-anywhere text-soft',
              isShort
                ? 'mt-1 line-clamp-4 text-sm sm:line-clamp-2 cramped:line-clamp-none'
                : 'mt-1.5',
            )}
          >
            {!shown.isCurrent && <span className="text-faint">At the time: </span>}
            <Prose runs={summary} isPast={!shown.isCurrent} shortensTags />
          </p>
          {muted && (
            <p className="mt-1 text-sm wrap-anywhere text-faint">
              Muted by {muted.by} for another <Remaining until={muted.until} />: “{muted.reason}”
            </p>
          )}
          {accepted && (
            <p className="mt-1 text-sm wrap-anywhere text-faint">
              Accepted in Git
              {accepted.reason ? `: “${accepted.reason}”` : ', with no reason given.'}
            </p>
          )}
          {problem.total > 1 && (isList || !isShort) && (
            <Members problem={problem} shown={shown} onShow={setShownId} />
          )}
        </div>
        <MemberActions member={shown} isOneOfMany={isList} currentHref={currentHref} />
      </div>
      <div id={detailId} hidden={!isOpen} className="mx-4 border-t border-dashed py-4">
        <FindingDetail {...shown} />
      </div>
    </li>
  );
}

const BRIEF_LENGTH = 5;

export function ProblemList({
  problems,
  total = problems.length,
  isNested = false,
  ...options
}: Options & { problems: Problem[]; total?: number; isNested?: boolean }): ReactNode {
  const [showsAll, setShowsAll] = useState(!options.isBrief);
  const critical = problems.filter(
    ({ members }) => members[0].finding.severity === 'critical',
  ).length;
  const shown = showsAll ? problems : problems.slice(0, Math.max(BRIEF_LENGTH, critical));
  return (
    <ul className={clsx('divide-y', isNested ? 'border-t' : 'overflow-hidden card')}>
      {' '}
      {shown.map((problem, index) => (
        <ProblemItem key={problem.key} problem={problem} isFirst={index === 0} {...options} />
      ))}
      {shown.length < problems.length && (
        <li>
          <ShowMore onClick={() => setShowsAll(true)}>
            Show {numeral(total - shown.length)} more
          </ShowMore>
        </li>
      )}
      {shown.length === problems.length && total > problems.length && (
        <li className="px-4 py-3 text-sm text-faint">
          And {numeral(total - problems.length)} more. <code>tagtrail check</code> lists them all.
        </li>
      )}
    </ul>
  );
}
