import type { Json } from '../core/json.js';
import type { Version } from '../core/versions.js';
import { digestOf } from '../platform/digest.js';
import type { Database, Sql } from './database.js';
import { columnsOf, keyOf, nameOf, type Tracking } from './schema.js';

type Key = string | number | bigint;

/** A row that a tool names. It need not exist. */
export type RowRef<Row = unknown> = {
  readonly table: Tracking;
  readonly key: Key;
  /** The caller must hold its current token. */
  readonly unchanged: boolean;
  /** Only carries the type. */
  readonly row?: Row;
};

/** A table whose rows have versions. */
export interface Table<Row> {
  /** The row, whatever has happened to it. */
  row(key: Key): RowRef<Row>;
  /** The row, on the condition that it is as the caller last saw it. */
  unchanged(key: Key): RowRef<Row>;
}

export type Loaded = { readonly row: unknown; readonly version: Version };

export function tableOf<Row>(table: Tracking): Table<Row> {
  return { row: (key) => ({ table, key, unchanged: false }), unchanged: (key) => ({ table, key, unchanged: true }) };
}

export async function loadRow(sql: Sql, { table, key }: RowRef, lock = ''): Promise<Loaded> {
  const [found, second] = await sql.all<{ stillso_key: string }>(
    `SELECT CAST(${keyOf(table)} AS TEXT) AS stillso_key, ${columnsOf(table)} FROM ${nameOf(table)} t
     WHERE ${keyOf(table)} = ? LIMIT 2 ${lock}`,
    key,
  );
  if (second) throw new Error(`${table.key} is not unique in ${table.name}`);
  // The database's own spelling of the key is the one that its triggers use.
  const { stillso_key: spelling, ...row } = found ?? { stillso_key: String(key) };
  const [revised] = await sql.all<{ revision: string }>(
    'SELECT revision FROM stillso_revisions WHERE tracked = ? AND row_key = ?',
    ...[table.name, spelling],
  );
  const values = found ? toJson(row) : null;
  // The values count too, so a change that slipped past the triggers is still seen.
  const state = digestOf([table.name, spelling, revised?.revision ?? '', values]).slice(0, 20);
  const token = `${digestOf([table.name, spelling]).slice(0, 12)}.${state}`;
  return { row: found && row, version: { table: table.name, key: spelling, token, values } };
}

/** Loads a row and keeps every other writer off it until the transaction ends. SQLite's write lock already does. */
export async function lockRow(sql: Sql, ref: RowRef, dialect: Database['dialect']): Promise<Loaded> {
  if (dialect === 'sqlite') return loadRow(sql, ref);
  const loaded = await loadRow(sql, ref, 'FOR UPDATE');
  if (loaded.row) return loaded;
  // A missing row cannot be locked, but inserting it must update its revision, which can.
  await sql.run(
    `INSERT INTO stillso_revisions VALUES (?, ?, '')
     ON CONFLICT (tracked, row_key) DO UPDATE SET revision = stillso_revisions.revision`,
    ...[ref.table.name, String(ref.key)],
  );
  return loadRow(sql, ref, 'FOR UPDATE');
}

/** The first of the caller's tokens that is for the same row as `current`. */
export function tokenFor(current: Version, tokens: readonly string[]): string | undefined {
  const row = current.token.slice(0, current.token.indexOf('.') + 1);
  return tokens.find((token) => token.startsWith(row));
}

/** A value as a client will get it. Dates become ISO text, bytes base64 and big integers their digits. */
export function toJson(value: unknown): Json {
  const text = JSON.stringify(value, function (this: Record<string, unknown>, key, item) {
    const original = this[key];
    if (original instanceof Uint8Array) return Buffer.from(original).toString('base64');
    return typeof item === 'bigint' ? item.toString() : item;
  });
  return JSON.parse(text ?? 'null');
}
