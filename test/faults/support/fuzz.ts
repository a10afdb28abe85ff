import { getHeapStatistics } from 'node:v8';
import fc from 'fast-check';
import { beforeAll, expect, vi } from 'vitest';
import { watch } from './watchdog.cjs';

const runs = Number(process.env.STILLSO_FUZZ_RUNS ?? 100);
const seed = Number(process.env.STILLSO_FUZZ_SEED ?? 1);
if (!Number.isInteger(runs) || runs < 1 || !Number.isInteger(seed)) {
  throw new Error('STILLSO_FUZZ_RUNS must be a positive integer, and STILLSO_FUZZ_SEED an integer');
}

vi.setConfig({ testTimeout: 120_000 + 100 * runs });

const restartWatch = watch({ memoryMiB: 512, seconds: 20 });
// vitest.config.js caps the heap of the files that fuzz.
beforeAll(() => expect(getHeapStatistics().heap_size_limit).toBeLessThan(512 * 2 ** 20));

/** A costly property takes only a `share` of the runs. */
export function fuzz(arbitrary, check, share = 1) {
  const property = fc.asyncProperty(arbitrary, async (value) => {
    restartWatch();
    await check(value);
  });
  return fc.assert(property, { seed, numRuns: Math.ceil(runs * share) });
}

/** Text made of the pieces that mean something to a parser. */
export const soup = (pieces, maxLength = 30) =>
  fc.array(fc.constantFrom(...pieces), { maxLength, size: 'max' }).map((parts) => parts.join(''));

/** A start, one piece over and over, and an end: the shape that shows a parser to be quadratic or worse. */
export const pumped = (starts, pieces, size) =>
  fc
    .tuple(fc.constantFrom(...starts), soup(pieces, 3), soup(pieces, 2))
    .map(([start, unit, end]) => ({ start, unit, end, times: Math.floor(size / Math.max(1, unit.length)) }));
export const pump = ({ start, unit, end, times }) => start + unit.repeat(times) + end;

/** Processor time is bounded, not the time on the clock, so a loaded machine passes. */
export async function promptly(work) {
  const start = process.cpuUsage();
  const result = await work();
  expect(process.cpuUsage(start).user / 1000).toBeLessThan(3000);
  return result;
}

export const cuts = fc.array(fc.nat(10_000), { maxLength: 12 });

/** The text or bytes in pieces, as a pipe might deliver them. */
export function cutAt(whole, places) {
  const ends = [...new Set([...places.map((place) => place % (whole.length + 1)), whole.length])].sort((a, b) => a - b);
  return ends.map((end, i) => whole.slice(ends[i - 1] ?? 0, end)).filter(({ length }) => length > 0);
}

export const anyText = fc.oneof(fc.string({ unit: 'grapheme' }), soup([...'\'"\\{}[](),: \n\r\t#é😀', 'None', '1'], 8));
