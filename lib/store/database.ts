import { closeSync, existsSync, openSync, readSync, rmSync, statSync } from 'node:fs';
import Sqlite, { type Database } from 'better-sqlite3';
import { InputError } from '@/lib/text/input-error';
import { MIB } from '@/lib/text/quantity';
import { backUp } from './backup';
import { cannotOpenError, damagedDatabaseError } from './failure';
import { MIGRATIONS, type Migration } from './migrations';

export const IN_MEMORY = ':memory:';
const APPLICATION_ID = 0x54677472; // "Tgtr"

/**
 * These tables are too large to check at startup, so corruption in them is detected only when they are read.
 */
const LARGE_TABLES = ['entries', 'points', 'captures', 'releases', 'release_blocks'];
/** JSON columns that startup depends on. They are checked separately, since `quick_check` accepts any text. */
const DOCUMENTS = { objects: 'track', incidents: 'document', audit: 'following' };

export type MigrationLog = { info(message: string): void };

type FileVersion = { version: number; application: number };

function readVersion(database: Database): FileVersion {
  return {
    version: Number(database.pragma('user_version', { simple: true })),
    application: Number(database.pragma('application_id', { simple: true })),
  };
}

/**
 * Reads the version directly from the file header, because even a read-only SQLite connection creates files
 * beside the database.
 */
function readVersionFromHeader(file: string): FileVersion & { usesLog: boolean } {
  const header = Buffer.alloc(100);
  const descriptor = openSync(file, 'r');
  try {
    const length = readSync(descriptor, header);
    if (length > 0 && !header.toString('latin1').startsWith('SQLite format 3')) {
      throw damagedDatabaseError(file, 'it is not an SQLite database');
    }
  } finally {
    closeSync(descriptor);
  }
  return {
    version: header.readInt32BE(60),
    application: header.readInt32BE(68),
    usesLog: header[18] === 2,
  };
}

/** After a crash the newest header is still in the write-ahead log. */
function readVersionFromWal(file: string): FileVersion {
  const database = new Sqlite(file, { readonly: true });
  try {
    return readVersion(database);
  } finally {
    database.close();
  }
}

function refuseUnlessOurs(
  file: string,
  { version, application }: FileVersion,
  newest: number,
): void {
  if (version > newest) {
    throw new InputError(
      `${file} was written by a newer Tagtrail (database format ${version}; this version reads formats up to ${newest}). ` +
        'The file has not been changed. Upgrade Tagtrail, or pass another --data-dir.',
    );
  }
  if (version !== 0 && application !== APPLICATION_ID)
    throw new Error('it belongs to another program');
}

/**
 * Refuses a restored backup that has a leftover -wal file beside it. That file belongs to the replaced
 * database, and SQLite would apply it to the backup.
 */
function refuseMismatchedWal(file: string): void {
  const { version, usesLog } = readVersionFromHeader(file);
  if (version > 0 && !usesLog && statSync(`${file}-wal`, { throwIfNoEntry: false })?.size)
    throw new InputError(
      `${file} is a restored backup, but ${file}-wal belongs to the database that it replaced. ` +
        'Nothing has been changed. Move the -wal and -shm files to another directory, and start Tagtrail again.',
    );
}

function refuseDamagedPages(file: string, database: Database): void {
  const tables = database
    .prepare<[], string>(`SELECT name FROM sqlite_schema WHERE type = 'table'`)
    .pluck()
    .all();
  for (const table of tables.filter((name) => !LARGE_TABLES.includes(name))) {
    if (database.pragma(`quick_check("${table}")`, { simple: true }) !== 'ok')
      throw damagedDatabaseError(file, `its table ${table} cannot be read`);
  }
}

function refuseDamagedDocuments(file: string, database: Database): void {
  for (const [table, column] of Object.entries(DOCUMENTS)) {
    if (database.prepare(`SELECT 1 FROM ${table} WHERE NOT json_valid(${column})`).get())
      throw damagedDatabaseError(file, `its table ${table} cannot be read`);
  }
}

/**
 * Runs all migrations in one transaction, so that after a failure the previous version of Tagtrail can still
 * open the file.
 */
function migrate(database: Database, migrations: readonly Migration[]): void {
  database.transaction(() => {
    for (const migration of migrations.slice(readVersion(database).version)) {
      if (typeof migration === 'string') database.exec(migration);
      else migration(database);
    }
    database.pragma(`application_id = ${APPLICATION_ID}`);
    database.pragma(`user_version = ${migrations.length}`);
  })();
}

function create(database: Database, migrations: readonly Migration[]): void {
  migrate(database, migrations);
  // Release the space of the tables that early migrations create and later migrations drop.
  database.pragma('incremental_vacuum');
}

function upgrade(
  database: Database,
  file: string,
  migrations: readonly Migration[],
  log?: MigrationLog,
): void {
  const { version } = readVersion(database);
  log?.info(`Migrating ${file} from format ${version} to format ${migrations.length}.`);
  const backup = backUp(database, file, version);
  log?.info(
    `Saved a backup of format ${version} as ${backup}. To go back to the earlier version, stop Tagtrail, ` +
      `move ${file} and its -wal and -shm files to another directory, and copy the backup to ${file}.`,
  );
  try {
    migrate(database, migrations);
  } catch (error) {
    // The database is unchanged, so the backup is not needed. Keeping it would fill the disk if the server
    // restarts after each failure.
    rmSync(backup);
    log?.info(`The migration failed and ${file} is unchanged, so the backup was removed.`);
    throw error;
  }
  log?.info(`Migrated ${file} to format ${migrations.length}.`);
}

export function openDatabase(
  file: string,
  migrations: readonly Migration[] = MIGRATIONS,
  log?: MigrationLog,
): Database {
  let database: Database | undefined;
  try {
    if (existsSync(file)) {
      refuseUnlessOurs(file, readVersionFromHeader(file), migrations.length);
      refuseMismatchedWal(file);
      if (existsSync(`${file}-wal`))
        refuseUnlessOurs(file, readVersionFromWal(file), migrations.length);
    }
    database = new Sqlite(file);
    // Replace SQLite's built-in lower(), which handles only ASCII.
    database.function('lower', { deterministic: true }, (text: unknown) =>
      String(text).toLowerCase(),
    );
    refuseDamagedPages(file, database);
    // Set this only for a new database. Setting it is a write, which would fail on a full disk.
    if (readVersion(database).version === 0) database.pragma('auto_vacuum = INCREMENTAL');
    database.pragma('journal_mode = WAL');
    database.pragma('synchronous = NORMAL');
    database.pragma(`journal_size_limit = ${16 * MIB}`);
    const { version } = readVersion(database);
    if (version === 0) create(database, migrations);
    else refuseDamagedDocuments(file, database);
    if (version > 0 && version < migrations.length) upgrade(database, file, migrations, log);
    // Without this, SQLite also writes each change in a long transaction to a temporary file.
    database.pragma('temp_store = MEMORY');
    return database;
  } catch (error) {
    database?.close();
    throw cannotOpenError(file, error);
  }
}
