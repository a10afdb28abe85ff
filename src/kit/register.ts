import { z } from 'zod';
import { type Result, textResult } from '../core/call.js';
import { messageOf } from '../core/errors.js';
import { KIT_KEY } from '../core/versions.js';
import { CommitUnknown } from './database.js';
import type { Definition, Server } from './definitions.js';
import { Conflict } from './results.js';

export function register(
  server: Server,
  name: string,
  kind: 'read' | 'write',
  { title, description, input, output }: Definition<z.ZodObject>,
  handle: (args: unknown, context: unknown) => Promise<Result>,
): void {
  const config = {
    title,
    description,
    inputSchema: input,
    outputSchema: output?.safeExtend({ versions: z.record(z.string(), z.string()) }),
    annotations: { readOnlyHint: kind === 'read' },
    _meta: { [KIT_KEY]: kind },
  };
  const handler = (args: unknown, context: unknown): Promise<Result> => handle(args, context).catch(failure);
  server.registerTool(name, config as never, handler as never);
}

function failure(error: unknown): Result {
  if (error instanceof Conflict) return error.result;
  if (!(error instanceof CommitUnknown)) return textResult(`${messageOf(error)}. Nothing was written.`, true);
  const text = `The database did not confirm the write (${error.message}), so it may have taken effect. Send it again with the same idempotency key, or read to find out.`;
  return { ...textResult(text, true), _meta: { 'stillso/verdict': { outcome: 'refused', code: 'outcome-unknown' } } };
}
