import type { Json } from '../json.js';
import { scalarsOf } from './arguments.js';
import { termOf } from './terms.js';
import { memoised, words } from './words.js';
import type { Write } from './write.js';

const isPosition = memoised((name): boolean =>
  /\b(?:positions?|pos|index|indexes|indices|idx)$|^range (?:start|end)$|^insert (?:before|after|at)$/.test(
    words(name).join(' '),
  ),
);

/** The places in a list that a write gives by number. */
export function positionsOf({ members }: Write): number[] {
  const given = members.filter(([name]) => isPosition(name)).flatMap(([, value]) => scalarsOf(value));
  return given.map((value) => Number(termOf(value))).filter(Number.isInteger);
}

/**
 * A list as far as positions reach into it, whether they count from 0, from 1 or from the end. Each member stands
 * under its place, so that order counts even among records with ids.
 */
export function reached(list: readonly Json[], positions: readonly number[]): Json {
  const end = positions.reduce((most, each) => Math.max(most, each < 0 ? list.length : each + 1), 0);
  return Object.fromEntries(list.slice(0, end).entries());
}
