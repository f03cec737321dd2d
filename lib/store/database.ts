import { closeSync, existsSync, mkdirSync, openSync, readSync } from 'node:fs';
import { dirname } from 'node:path';
import Sqlite, { type Database } from 'better-sqlite3';
import { InputError } from '@/lib/text/input-error';
import { messageOf } from '@/lib/text/words';
import { MIGRATIONS } from './migrations';

export const IN_MEMORY = ':memory:';
const APPLICATION_ID = 0x54677472; // "Tgtr"

type Stamp = { version: number; application: number };

function stampOf(database: Database): Stamp {
  return {
    version: Number(database.pragma('user_version', { simple: true })),
    application: Number(database.pragma('application_id', { simple: true })),
  };
}

/** Even a read-only connection creates files beside the database, so read the header instead. */
function stampInHeader(file: string): Stamp {
  const header = Buffer.alloc(100);
  const descriptor = openSync(file, 'r');
  try {
    const length = readSync(descriptor, header);
    if (length > 0 && !header.toString('latin1').startsWith('SQLite format 3')) {
      throw new Error('it is not an SQLite database');
    }
  } finally {
    closeSync(descriptor);
  }
  return { version: header.readInt32BE(60), application: header.readInt32BE(68) };
}

/** After a crash the newest header is still in the write-ahead log. */
function stampInLog(file: string): Stamp {
  const database = new Sqlite(file, { readonly: true });
  try {
    return stampOf(database);
  } finally {
    database.close();
  }
}

function refuseUnlessOurs(file: string, { version, application }: Stamp, newest: number): void {
  if (version > newest) {
    throw new InputError(
      `${file} was written by a newer Tagtrail (format ${version}; this one reads up to ${newest}). ` +
        'It has not been changed. Upgrade Tagtrail, or pass another --data-dir.',
    );
  }
  if (version !== 0 && application !== APPLICATION_ID)
    throw new Error('it belongs to another program');
}

function migrate(database: Database, migrations: readonly string[]): void {
  for (let { version } = stampOf(database); version < migrations.length; version += 1) {
    database.transaction(() => {
      database.exec(migrations[version] ?? '');
      database.pragma(`application_id = ${APPLICATION_ID}`);
      database.pragma(`user_version = ${version + 1}`);
    })();
  }
}

export function openDatabase(file: string, migrations: readonly string[] = MIGRATIONS): Database {
  let database: Database | undefined;
  try {
    if (file !== IN_MEMORY) mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    if (existsSync(file)) refuseUnlessOurs(file, stampInHeader(file), migrations.length);
    if (existsSync(`${file}-wal`) && existsSync(file))
      refuseUnlessOurs(file, stampInLog(file), migrations.length);
    database = new Sqlite(file);
    database.pragma('auto_vacuum = INCREMENTAL');
    database.pragma('journal_mode = WAL');
    database.pragma('synchronous = NORMAL');
    migrate(database, migrations);
    return database;
  } catch (error) {
    database?.close();
    if (error instanceof InputError) throw error;
    throw new InputError(
      `Cannot open ${file}: ${messageOf(error)}. Move it aside, or pass another --data-dir.`,
    );
  }
}
