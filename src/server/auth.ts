import type { IncomingMessage } from 'node:http';
import type { MiddlewareHandler } from 'hono';
import { authenticate } from '../coordination/principal.js';
import { Problem } from '../coordination/problem.js';
import type { Env, Services } from './env.js';

export function bearerOf({ headers }: IncomingMessage): string {
  const token = /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1];
  if (!token) throw new Problem('unauthenticated', 'send a token as "Authorization: Bearer TOKEN"', 'Authorization');
  return token;
}

/** Sets `principal` from the bearer token, or answers 401. */
export function requireToken({ gate, operatorToken }: Services): MiddlewareHandler<Env> {
  return async (c, next) => {
    const principal = await authenticate(gate.store, bearerOf(c.env.incoming), operatorToken);
    if (!principal) throw new Problem('unauthenticated', 'the token is wrong, or its agent is gone', 'Authorization');
    c.set('principal', principal);
    await next();
  };
}
