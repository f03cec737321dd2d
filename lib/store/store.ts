import type { Database } from 'better-sqlite3';
import { DAY } from '@/lib/text/time';
import { AuditStore } from './audit-store';
import { CaptureStore } from './capture-store';
import { openDatabase } from './database';
import { HistoryStore } from './history-store';
import { IncidentStore } from './incident-store';
import { OutboxStore } from './outbox-store';
import { SeriesStore } from './series-store';
import { ShareStore } from './share-store';
import { statementsOf } from './statements';

export class Store {
  readonly history: HistoryStore;
  readonly audit: AuditStore;
  readonly series: SeriesStore;
  readonly captures: CaptureStore;
  readonly incidents: IncidentStore;
  readonly shares: ShareStore;
  readonly outbox: OutboxStore;
  private readonly database: Database;

  constructor(readonly file: string) {
    this.database = openDatabase(file);
    const sql = statementsOf(this.database);
    this.history = new HistoryStore(sql);
    this.audit = new AuditStore(sql, (write) => this.durably(write));
    this.series = new SeriesStore(sql);
    this.captures = new CaptureStore(sql);
    this.incidents = new IncidentStore(sql);
    this.shares = new ShareStore(sql, (write) => this.durably(write));
    this.outbox = new OutboxStore(sql);
    this.audit.markInterrupted();
  }

  get size(): number {
    const read = (name: string): number => Number(this.database.pragma(name, { simple: true }));
    return read('page_count') * read('page_size');
  }

  transaction(write: () => void): void {
    this.database.transaction(write)();
  }

  /** Drops what is older than the retention. Incidents and the audit log are kept whole. */
  prune(now: number, retention: number): void {
    this.transaction(() => {
      this.history.prune(Math.round(now - retention));
      this.captures.prune(now - retention);
      this.series.prune(now, retention);
      this.incidents.prune(now);
      this.shares.prune(now);
      this.outbox.prune(now - 7 * DAY);
    });
    this.database.pragma('incremental_vacuum');
  }

  close(): void {
    this.database.close();
  }

  /** History may lose its last moments to a power cut, but the record of a write may not. */
  durably<T>(write: () => T): T {
    this.database.pragma('synchronous = FULL');
    try {
      return write();
    } finally {
      this.database.pragma('synchronous = NORMAL');
    }
  }
}
