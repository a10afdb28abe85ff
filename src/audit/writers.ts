import { type Gap, severityOf } from './gap.js';

const MAX_WRITES = 500_000;
const MAX_RESOURCES = 50_000;

/** Who wrote each file and when, across runs: two sessions on one file are in two transcripts. */
export class Writers {
  readonly #times = new Map<string, Map<string, number[]>>();
  readonly #resources = new WeakMap<Gap, string>();
  #count = 0;

  /** A gap shows its resource with parts hidden, and two resources may then look the same. */
  follow(gap: Gap, resource: string): void {
    this.#resources.set(gap, resource);
  }

  wrote(resource: string, run: string, agent: string, at: number | undefined): void {
    if (this.#count++ >= MAX_WRITES || (this.#times.size >= MAX_RESOURCES && !this.#times.has(resource))) return;
    const writers = this.#times.get(resource) ?? new Map<string, number[]>();
    const times = writers.get(`${run}\n${agent}`) ?? [];
    if (at !== undefined) times.push(at);
    this.#times.set(resource, writers.set(`${run}\n${agent}`, times));
  }

  /** Brings gaps up to what every run has shown. */
  revise(gaps: readonly Gap[]): void {
    const sorted = new Map<string, { at: number; who: string }[]>();
    for (const gap of gaps) {
      const resource = this.#resources.get(gap) ?? '';
      const writers = resource === '' ? undefined : this.#times.get(resource);
      if (!writers) continue;
      const self = `${gap.run}\n${gap.use.agent}`;
      const writes =
        sorted.get(resource) ??
        [...writers].flatMap(([who, times]) => times.map((at) => ({ at, who }))).sort((a, b) => a.at - b.at);
      sorted.set(resource, writes);
      const [from, to] = [gap.check.at ?? 0, gap.use.at ?? 0];
      // A resumed session copies the old one's lines, so a write at the very time of one's own is one's own.
      const byOther = (start: number, end: number): boolean => {
        for (let i = firstAfter(writes, start), write = writes[i]; write && write.at < end; write = writes[++i]) {
          if (write.who !== self && !writers.get(self)?.includes(write.at)) return true;
        }
        return false;
      };
      // The ledger says who wrote, and has already judged when.
      const untimed = writes.length === 0 && gap.use.at !== undefined;
      if (untimed ? writers.size > (writers.has(self) ? 1 : 0) : byOther(from - NEAR_MS, to + NEAR_MS))
        gap.writers = 'agents';
      if (from > 0 && byOther(from, to)) gap.evidence ??= 'other-write';
      gap.confirmed = gap.evidence !== undefined;
      gap.severity = severityOf(gap);
    }
  }
}

/** An agent that wrote the file within this long of the gap could have done so inside it. */
const NEAR_MS = 3_600_000;

function firstAfter(writes: readonly { at: number }[], at: number): number {
  let [low, high] = [0, writes.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((writes[middle]?.at ?? 0) > at) high = middle;
    else low = middle + 1;
  }
  return low;
}
