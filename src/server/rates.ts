import type { MiddlewareHandler } from 'hono';
import { Problem } from '../coordination/problem.js';
import type { Env } from './env.js';
import { problemResponse } from './respond.js';

/** A caller who has been quiet may make this many seconds' worth of requests at once. */
const BURST_MS = 10_000;

/** Limits each credential's requests, on this replica. */
export class Rates {
  readonly #perSecond: number;
  /** When each caller's requests so far will have been paid for. */
  readonly #paidAt = new Map<string, number>();
  #sweepAt = 1000;

  constructor(perSecond: number) {
    this.#perSecond = perSecond;
  }

  /** Counts one request, or gives the problem and the headers of its 429. */
  refusal(credential: string): [Problem, Record<string, string>] | undefined {
    const now = performance.now();
    const paidAt = Math.max(this.#paidAt.get(credential) ?? 0, now) + 1000 / this.#perSecond;
    const earlyMs = paidAt - now - BURST_MS;
    if (earlyMs > 0) {
      const detail = `this caller makes more than ${this.#perSecond} requests a second (limits.requestsPerSecond)`;
      return [new Problem('too-fast', detail), { 'retry-after': String(Math.ceil(earlyMs / 1000)) }];
    }
    if (this.#paidAt.set(credential, paidAt).size > this.#sweepAt) this.#sweep(now);
    return undefined;
  }

  /** For the routes that come after authentication. */
  readonly middleware: MiddlewareHandler<Env> = async (c, next) => {
    const refusal = this.refusal(c.var.principal.credential);
    return refusal ? problemResponse(...refusal) : next();
  };

  #sweep(now: number): void {
    for (const [credential, paidAt] of this.#paidAt) if (paidAt < now) this.#paidAt.delete(credential);
    this.#sweepAt = 1000 + 2 * this.#paidAt.size;
  }
}
