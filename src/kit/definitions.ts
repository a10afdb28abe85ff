import type { z } from 'zod';
import type { Sql } from './database.js';
import type { RowRef } from './rows.js';

/** An `McpServer` of the official SDK, version 1 or 2. */
export type Server = { registerTool(name: string, config: never, handler: never): unknown };

export type Definition<Input extends z.ZodObject> = {
  readonly title?: string;
  readonly description: string;
  readonly input: Input;
  /** The shape of what `run` returns. The kit adds `versions` to it. */
  readonly output?: z.ZodObject;
};

type Reading = Sql & {
  /** Gives a row, or `undefined`, and gives the caller a token for it. */
  see<Row>(ref: RowRef<Row>): Promise<Row | undefined>;
};

export type ReadTool<Input extends z.ZodObject> = Definition<Input> & {
  /** Runs on one snapshot. `context` is the SDK's own. */
  run(args: z.output<Input>, sql: Reading, context: unknown): Promise<unknown>;
};

export type Refs = Readonly<Record<string, RowRef>>;
type Rows<Named extends Refs> = {
  [Name in keyof Named]: Named[Name] extends RowRef<infer Row> ? Row | undefined : never;
};

export type WriteTool<Input extends z.ZodObject, Named extends Refs> = Definition<Input> & {
  /** The rows to lock, by name. A refusal shows those that must be unchanged, so throw here to deny a caller. */
  rows(args: z.output<Input>, context: unknown): Named;
  /** A further precondition on the locked rows: `true`, or the reason to refuse. */
  require?(args: z.output<Input>, rows: Rows<Named>): true | string;
  /** It may run again after a rollback, so it has no effect outside `sql`. Throwing undoes it. */
  run(args: z.output<Input>, sql: Sql, rows: Rows<Named>): Promise<unknown>;
};
