import { setTimeout as sleep } from 'node:timers/promises';
import type { Limits } from '../../config/limits.js';
import { Problem } from '../../coordination/problem.js';
import { messageOf } from '../../core/errors.js';
import { shuttingDown } from '../respond.js';
import type { Lane } from './lane.js';

type Slot = { readonly ready: Promise<Lane>; lane?: Lane; users: number };

export type Opener = {
  open(): Promise<Lane>;
  /** Runs before any caller gets the lane. */
  prepare?: ((lane: Lane) => Promise<void>) | undefined;
};

const POLL_MS = 10;

/** One server's lanes. They are opened on demand, capped, and closed when idle or when their room is needed. */
export class Pool {
  readonly #name: string;
  readonly #limits: Limits;
  readonly #cap: 'upstreamProcesses' | 'upstreamSessions';
  readonly #slots = new Map<string, Slot>();
  /** A lane counts until its process is gone, which is after it has lost its slot. */
  readonly #alive = new Set<Lane>();
  readonly #reaper: NodeJS.Timeout;
  #opening = 0;
  #closed = false;

  constructor(name: string, limits: Limits, remote: boolean) {
    this.#name = name;
    this.#limits = limits;
    this.#cap = remote ? 'upstreamSessions' : 'upstreamProcesses';
    this.#reaper = setInterval(() => this.#reap(), Math.min(limits.upstreamIdleMs / 2, 10_000)).unref();
  }

  /** A write goes on after its caller has left, and so does a task. */
  get busy(): boolean {
    return [...this.#slots.values()].some(({ users }) => users > 0) || [...this.#alive].some((lane) => lane.busy);
  }

  /** The lane under this key, if it is open. */
  find(key: string): Lane | undefined {
    const lane = this.#slots.get(key)?.lane;
    return lane?.over ? undefined : lane;
  }

  /** Runs `work` on the lane under this key, which is not closed meanwhile. */
  async use<T>(key: string, opener: Opener, work: (lane: Lane) => T | Promise<T>): Promise<T> {
    let slot = this.#slots.get(key);
    if (!slot || slot.lane?.over) slot = this.#add(key, opener);
    slot.users++;
    try {
      return await work(slot.lane ?? (await slot.ready));
    } finally {
      slot.users--;
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearInterval(this.#reaper);
    while (this.#opening > 0) await sleep(POLL_MS);
    await Promise.all([...this.#alive].map((lane) => lane.close()));
  }

  #add(key: string, opener: Opener): Slot {
    const forget = (): boolean => this.#slots.get(key) === slot && this.#slots.delete(key);
    const ready = this.#open(opener).then(async (lane) => {
      lane.ended.then(forget, forget);
      try {
        await opener.prepare?.(lane);
      } catch (error) {
        void lane.close();
        throw error;
      }
      slot.lane = lane;
      return lane;
    });
    const slot: Slot = { ready, users: 0 };
    ready.catch(forget);
    this.#slots.set(key, slot);
    return slot;
  }

  async #open(opener: Opener): Promise<Lane> {
    const most = this.#limits[this.#cap];
    const giveUpAt = performance.now() + this.#limits.probeMs;
    while (this.#alive.size + this.#opening >= most && !this.#closed) {
      if (performance.now() > giveUpAt) {
        throw new Problem('unavailable', `${this.#name}: all ${most} connections are busy (limits.${this.#cap})`);
      }
      await (this.#leastNeeded()?.close() ?? sleep(POLL_MS));
    }
    if (this.#closed) throw shuttingDown();
    this.#opening++;
    try {
      const lane = await opener.open();
      const gone = (): boolean => this.#alive.delete(lane);
      this.#alive.add(lane);
      lane.ended.then(gone, gone);
      return lane;
    } catch (error) {
      throw new Problem('upstream', `${this.#name}: ${messageOf(error)}`);
    } finally {
      this.#opening--;
    }
  }

  #idle(): Lane[] {
    return [...this.#slots.values()].flatMap(({ lane, users }) =>
      lane && users === 0 && !lane.over && !lane.busy ? [lane] : [],
    );
  }

  /** Many legacy clients leave without ending their session, so those with no open stream go first. */
  #leastNeeded(): Lane | undefined {
    const need = (lane: Lane): number => Number(lane.router.connected() || lane.router.listening(lane));
    return this.#idle().sort((a, b) => need(a) - need(b) || a.usedAt - b.usedAt)[0];
  }

  #reap(): void {
    const edge = performance.now() - this.#limits.upstreamIdleMs;
    for (const lane of this.#idle()) if (lane.usedAt < edge && !lane.router.listening(lane)) void lane.close();
  }
}
