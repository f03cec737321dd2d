import { sumBy } from 'es-toolkit';
import type { AuthMode } from '@/lib/auth/access';
import type { Caller } from '@/lib/auth/caller';
import { findNotifyProblems } from '@/lib/engine/alerts/notify-problems';
import { latest } from '@/lib/text/time';
import { listOf } from '@/lib/text/words';
import type { Services, Settings } from './services';

export type ChatStatus = {
  host: string;
  waiting: number;
  dropped: number;
  sentAt: number | null;
  error: string | null;
};

/** Tagtrail itself. Where it keeps its data and whom it notifies are only for those who see a whole cluster. */
export type ServerView = Readonly<Omit<Settings, 'chatUrl' | 'webhooks'>> & {
  auth: AuthMode;
  origin: string;
  startedAt: number;
  /** Every cluster has synced or failed once. */
  isReady: boolean;
  /** Of all webhooks together. */
  chat(): ChatStatus | null;
  /** These list every owner and environment, so they are only for those who see all of every cluster. */
  notifyProblems(): string[];
  database(): { file: string | null; bytes: number };
  /** Once the database is found damaged, nothing more is written to it. */
  damage: string | null;
  /** Why the last write of an action's outcome or a chat message failed. */
  saveError: string | null;
};

export function createServerView(services: Services, caller: Caller): ServerView {
  const { settings, store, chat, clusters, origin, startedAt } = services;
  const { isDemo, readOnly, autoRestart, retention, version, root, publicLinks } = settings;
  const isOperator = clusters.some(({ name }) => caller.seesAllOf(name));
  return {
    isDemo,
    readOnly,
    autoRestart,
    retention,
    version,
    root,
    publicLinks,
    origin,
    startedAt,
    auth: services.access.mode,
    isReady: clusters.every(({ hasStarted }) => hasStarted),
    chat() {
      if (!chat || !isOperator) return null;
      const states = chat.senders.map(({ channel }) => store.outbox.state(channel));
      const total = (key: 'waiting' | 'dropped'): number => sumBy(states, (each) => each[key]);
      return {
        host: listOf([...new Set(chat.senders.map(({ host }) => host))]),
        waiting: total('waiting'),
        dropped: total('dropped'),
        sentAt: latest(states.map(({ sentAt }) => sentAt)),
        error: states.find(({ error }) => error)?.error ?? null,
      };
    },
    notifyProblems: () =>
      clusters.every(({ name }) => caller.seesAllOf(name))
        ? findNotifyProblems(settings.webhooks ?? [], clusters)
        : [],
    database: () => ({ file: isOperator ? store.file : null, bytes: store.size }),
    damage: store.guard.damage,
    saveError: store.deferred.error,
  };
}
