import { z } from 'zod';
import { InputError } from '../core/errors.js';
import { isObject } from '../core/json.js';
import { labelOf, type Version } from '../core/versions.js';
import { type Database, onPostgres, onSqlite, type PostgresPool, type Sql, type SqliteConnection } from './database.js';
import type { ReadTool, Refs, Server, WriteTool } from './definitions.js';
import { register } from './register.js';
import { type Added, credentialsOf } from './request.js';
import { success } from './results.js';
import { loadRow, type RowRef, type Table, tableOf } from './rows.js';
import { installKit, installTriggers } from './schema.js';
import { commitWrite, forgetOldKeys } from './write.js';

export type { Sql, Table };

export interface Kit {
  /** Gives a table's rows versions. `key` is a unique column. Only `columns`, if given, are ever read or shown. */
  track<Row = Record<string, unknown>>(
    table: string,
    options: { readonly key: string; readonly columns?: readonly (keyof Row & string)[] },
  ): Promise<Table<Row>>;
  read<Input extends z.ZodObject>(server: Server, name: string, tool: ReadTool<Input>): void;
  write<Input extends z.ZodObject, Named extends Refs>(
    server: Server,
    name: string,
    tool: WriteTool<Input, Named>,
  ): void;
}

const ADDED = {
  // A result has its tokens in a map of the same name, and callers pass that back. A list suits more hosts' schemas.
  versions: z
    .preprocess((given) => (isObject(given) ? Object.values(given) : given), z.array(z.string()))
    .optional()
    .describe('The tokens under "versions" in your latest results for these records.'),
  idempotency_key: z
    .string()
    .min(1)
    .optional()
    .describe('Any unique text. A retry with the same one never runs twice.'),
};
const DAY_MS = 24 * 3_600_000;

/** Tools whose check and write are one transaction in your own database. */
export async function createKit(
  options: { readonly sqlite: SqliteConnection } | { readonly postgres: PostgresPool },
): Promise<Kit> {
  const database = databaseOf(options);
  await installKit(database);
  await forgetOldKeys(database);
  setInterval(() => forgetOldKeys(database).catch(() => {}), DAY_MS).unref();
  return {
    async track(name, { key, columns }) {
      const tracking = { name, key, columns };
      await installTriggers(database, tracking);
      return tableOf(tracking);
    },

    read(server, name, tool) {
      register(server, name, 'read', tool, (args, context) =>
        database.transaction('read', async (sql) => {
          const shown = new Map<string, Version>();
          const see = async <Row>(ref: RowRef<Row>): Promise<Row | undefined> => {
            const { row, version } = await loadRow(sql, ref);
            shown.set(labelOf(version), version);
            return row as Row | undefined;
          };
          return success(await tool.run(args as never, { ...sql, see }, context), [...shown.values()]);
        }),
      );
    },

    write(server, name, tool) {
      const taken = Object.keys(ADDED).find((argument) => argument in tool.input.shape);
      if (taken) throw new InputError(`${name} may not have an argument named ${taken}, which the kit adds`);
      register(
        server,
        name,
        'write',
        { ...tool, input: tool.input.safeExtend(ADDED as never) },
        async (given, context) => {
          const { versions, idempotency_key, ...rest } = given as Added;
          const args = rest as never;
          return commitWrite(database, {
            ...credentialsOf(name, rest, { versions, idempotency_key }, context),
            refs: tool.rows(args, context),
            require: (rows) => (tool.require ? tool.require(args, rows as never) : true),
            run: async (sql, rows) => {
              const value = await tool.run(args, sql, rows as never);
              // The SDK checks the output too, but only after the commit.
              tool.output?.parse(value);
              return value;
            },
          });
        },
      );
    },
  };
}

function databaseOf(options: { readonly sqlite?: SqliteConnection; readonly postgres?: PostgresPool }): Database {
  if (typeof options?.sqlite?.prepare === 'function') return onSqlite(options.sqlite);
  if (typeof options?.postgres?.connect === 'function') return onPostgres(options.postgres);
  throw new InputError('createKit needs { sqlite: connection } or { postgres: pool }');
}
