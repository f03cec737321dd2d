// The actions that this tab has started. They outlast a reload, and find out what a lost answer said.
import { useEffect, useMemo } from 'react';
import {
  captureAction,
  reconcileAction,
  reconcileChainAction,
  rescanAction,
  restartAction,
  resultAction,
  resumeAction,
  suspendAction,
} from '@/app/actions';
import { readDraft, useDraft, writeDraft } from '@/components/ui/live/use-draft';
import type { ActionResult } from '@/lib/auth/scope/audited';
import type { ClusterSubject } from '@/lib/model/finding';
import { idOf, keyOf } from '@/lib/model/objects';
import { SECOND } from '@/lib/text/time';
import { capitalise } from '@/lib/text/words';
import type { Answers, Intent, Verb } from './intent';
import { NO_ANSWER, whyNoResult } from './no-result';

/** `isUnknown`: it was sent, and no answer has come. */
export type Started = {
  key: string;
  title: string;
  intent: Intent;
  result: ActionResult | null;
  isUnknown?: boolean;
};

const KEY = 'actions';
const CARDS_SHOWN = 3;
const ASK_AGAIN = 2 * SECOND;
const ACTIONS = {
  reconcile: reconcileAction,
  rescan: rescanAction,
  reconcileChain: reconcileChainAction,
  restart: restartAction,
  capture: captureAction,
};
const TITLES: Partial<Record<Verb, string>> = {
  rescan: 'Rescan the images of',
  reconcileChain: 'Reconcile',
  capture: 'Capture a dump of',
};
const NOT_RECEIVED = {
  ids: [],
  error: 'Tagtrail has no record of it. If Tagtrail has just restarted, look in the audit log.',
};

/** The keys of those that this page is waiting for. */
const awaited = new Set<string>();

const parse = (saved: string): Started[] => JSON.parse(saved || '[]') as Started[];

function change(update: (cards: Started[]) => Started[]): void {
  writeDraft(KEY, JSON.stringify(update(parse(readDraft(KEY))).slice(-CARDS_SHOWN)));
}

function amend(key: string, news: Partial<Started>): void {
  change((cards) => cards.map((card) => (card.key === key ? { ...card, ...news } : card)));
}

export function dismiss(key: string): void {
  change((cards) => cards.filter((card) => card.key !== key));
}

/** Where the reason for suspending an object is drafted. */
export function reasonKeyOf(target: ClusterSubject): string {
  return `suspend ${target.cluster} ${idOf(target)}`;
}

function objectOf({ controls: { target } }: Intent): string {
  return `${target.cluster} ${idOf(target)}`;
}

export async function start(intent: Intent, answers?: Answers): Promise<void> {
  const {
    verb,
    controls: { target },
  } = intent;
  const isSameObject = (card: Started): boolean => objectOf(card.intent) === objectOf(intent);
  if (
    parse(readDraft(KEY)).some(
      (card) => isSameObject(card) && card.intent.verb === verb && awaited.has(card.key),
    )
  )
    return;
  // Plain http has no randomUUID.
  const key = crypto.getRandomValues(new Uint32Array(4)).join('-');
  awaited.add(key);
  // One card for each object: the last thing done to it is what matters.
  change((cards) => [
    ...cards.filter((card) => !isSameObject(card)),
    { key, title: `${TITLES[verb] ?? capitalise(verb)} ${keyOf(target)}`, intent, result: null },
  ]);
  const sent =
    verb === 'suspend'
      ? suspendAction(target, answers?.reason, answers?.until, key)
      : verb === 'resume'
        ? resumeAction(target, key, answers?.isException)
        : ACTIONS[verb](target, key);
  const error = await sent.then((result) => {
    amend(key, { result });
    if (verb === 'suspend' && !result.error) writeDraft(reasonKeyOf(target), '');
  }, whyNoResult);
  awaited.delete(key);
  if (error) amend(key, error === NO_ANSWER ? { isUnknown: true } : { result: { ids: [], error } });
}

export function useStartedActions(): Started[] {
  const [saved] = useDraft(KEY);
  const cards = useMemo(() => parse(saved), [saved]);
  useEffect(() => {
    const lost = cards.filter(({ key, result }) => !result && !awaited.has(key));
    if (lost.length === 0) return;
    const timer = setInterval(() => {
      for (const { key } of lost)
        resultAction(key).then(
          (result) => amend(key, { result: result ?? NOT_RECEIVED, isUnknown: false }),
          () => amend(key, { isUnknown: true }),
        );
    }, ASK_AGAIN);
    return () => clearInterval(timer);
  }, [cards]);
  return cards;
}
