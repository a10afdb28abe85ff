import type { ServerResponse } from 'node:http';
import { Problem, problemOf } from '../coordination/problem.js';
import { messageOf } from '../core/errors.js';
import { type Json, type JsonObject, stringify } from '../core/json.js';
import { oneLine } from '../core/printable.js';
import { warn } from '../platform/warn.js';
import type { App } from './env.js';

// Answers hold tokens and others' text: no cache may keep one, and no browser may take one for a page.
export const PRIVATE = { 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' };

export const CHALLENGE = { 'www-authenticate': 'Bearer realm="stillso"' };

export function json(value: unknown, status = 200, headers: Record<string, string> = {}): Response {
  const all = { 'content-type': 'application/json', ...PRIVATE, ...headers };
  return new Response(stringify(value as Json), { status, headers: all });
}

export function empty(status: number): Response {
  return new Response(null, { status, headers: PRIVATE });
}

export function problemResponse(problem: Problem, headers: Record<string, string> = {}): Response {
  return json(problem.toJSON(), problem.status, {
    'content-type': 'application/problem+json',
    ...(problem.status === 401 && CHALLENGE),
    ...headers,
  });
}

/** For a route that writes to the socket itself. `more` adds members to the document. */
export function sendProblem(
  out: ServerResponse,
  problem: Problem,
  headers: Record<string, string> = {},
  more: JsonObject = {},
): void {
  const text = stringify({ ...problem.toJSON(), ...more });
  const about = { 'content-type': 'application/problem+json', 'content-length': Buffer.byteLength(text) };
  out.writeHead(problem.status, { ...PRIVATE, ...about, ...headers }).end(text);
}

export function shuttingDown(): Problem {
  return new Problem('unavailable', 'the server is shutting down');
}

/** What the caller is told of an error. A fault of our own is described only on stderr. */
export function explain(error: unknown): Problem {
  const problem = problemOf(error);
  if (problem) return problem;
  warn(`a request failed: ${messageOf(error)}`);
  return new Problem('internal', 'the cause is in the output of stillso serve');
}

/** Any route may throw a `Problem`. */
export function answerWithProblems(app: App): void {
  app.onError((error) => problemResponse(explain(error)));
  app.notFound((c) => problemResponse(new Problem('not-found', `there is nothing at ${oneLine(c.req.path)}`)));
}

/** Answers 405 to whatever else is asked of a path. Mount it after the path's routes. */
export function allowOnly(app: App, path: string, methods: readonly string[]): void {
  const allow = methods.join(', ');
  app.all(path, () => problemResponse(new Problem('method', `this path takes ${allow}`), { allow }));
}
