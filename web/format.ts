import { duration } from '../src/cli/format.js';
import type { Share } from '../src/core/metrics.js';
import type { Assurance, Code } from '../src/core/verdict.js';

export const NONE = '–';

export const CODES: Record<Code, string> = {
  stale: 'What the agent relied on had changed.',
  unread: 'It would have destroyed something that the agent never read.',
  precondition: 'A rule did not hold.',
  unverified: 'The guard could not check it.',
  busy: 'Another write held the lock.',
  drift: 'Its definition is not the approved one.',
  anomalous: 'The tool behaved unlike before.',
  denied: 'The caller had no authority for it.',
  'in-flight': 'The same call was still under way.',
  'outcome-unknown': 'An earlier attempt may have taken effect.',
  'key-mismatch': 'Its key was already used for another call.',
};

export const ASSURANCES: Record<Assurance, string> = {
  atomic: 'The server itself enforced the version or the condition.',
  rechecked: 'Closed against guarded agents. Against others, the window W remains.',
  unguarded: 'There was no premise, or none that is safe to probe.',
};

export function span(ms: number | null | undefined): string {
  return ms === null || ms === undefined ? NONE : duration(ms);
}

export function count(value: number): string {
  return value.toLocaleString();
}

export function counted(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
}

export function sum(counts: Readonly<Record<string, number>>): number {
  return Object.values(counts).reduce((total, value) => total + value, 0);
}

export function percent({ share }: Share): string {
  if (share === null) return NONE;
  return share > 0 && share < 0.001 ? '<0.1%' : `${Number((share * 100).toFixed(1))}%`;
}

export function ratio(value: number | null): string {
  return value === null ? NONE : `${Number(value.toPrecision(3))}×`;
}

/** With the date, unless it is today. */
export function moment(at: number | string): string {
  const date = new Date(at);
  const time = date.toLocaleTimeString(undefined, { hourCycle: 'h23' });
  if (date.toDateString() === new Date().toDateString()) return time;
  return `${date.toLocaleDateString(undefined, { month: 'short', day: 'numeric' })}, ${time}`;
}
