import type { IncomingMessage } from 'node:http';
import { Problem } from '../coordination/problem.js';

/** The request's body. `limit` is the key under `limits` that set `most`, for the message. */
export function readBody(incoming: IncomingMessage, most: number, limit: string): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    const declared = Number(incoming.headers['content-length']);
    let size = 0;
    const refuse = (): void => {
      incoming.off('data', take);
      reject(new Problem('too-large', `the body is over ${most} bytes (limits.${limit})`));
    };
    const take = (chunk: Buffer): void => {
      size += chunk.length;
      if (size > most) refuse();
      // The usual body is one chunk, and its end is announced only some ticks later.
      else if (chunk.length === declared) resolve(chunk);
      else chunks.push(chunk);
    };
    const brokeOff = (): void => reject(new Problem('invalid', 'the body broke off'));
    if (incoming.destroyed) return brokeOff();
    if (declared > most) return refuse();
    incoming.on('data', take).on('error', brokeOff);
    incoming.on('end', () => resolve(Buffer.concat(chunks)));
  });
}
