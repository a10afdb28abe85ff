// A server works out some fields from others, so a change in one says nothing more than the change that it follows.
import { isObject, type Json, own } from '../../json.js';
import { isStamp, isWrittenBy, meaningOf, meaningOfName } from '../../lexicon/meaning.js';
import { isDate } from '../../lexicon/terms.js';
import { isScalar } from '../../results/shape.js';
import type { RecordReliance } from '../kinds/record.js';
import type { Difference } from '../model.js';

/** A record with more changes than this is not searched for pairs of them. */
const MOST_PAIRED = 64;

/** Whether one of `all` the differences between two views of a record follows from another. */
export function isDerived(
  difference: Difference,
  all: readonly Difference[],
  was: Json,
  now: Json,
  { action, sets = {} }: RecordReliance,
): boolean {
  if (followsFromList(difference, was, now)) return true;
  const isSet = Object.keys(sets).some((name) => difference.at.some((step) => isWrittenBy(step, name)));
  if (isSet || all.length > MOST_PAIRED || /^(?:removes|replaces)$/.test(action) || isStamp(difference)) return false;
  const parent = difference.at.slice(0, -1).join();
  // A renewal moves a hold's end in the same way, and matters to whoever would end that hold.
  const meanings = Object.keys(sets).map(meaningOfName);
  const mayRenew = action === 'acts' && (meanings.length === 0 || meanings.includes('state'));
  return all.some(
    (other) =>
      (!mayRenew && other.at.slice(0, -1).join() === parent && slidesWithStamp(difference, other)) ||
      spellsTitle(difference, other),
  );
}

/** An alert's `endsAt` is an hour after it was last sent, and so moves just as far as its `updatedAt` does. */
function slidesWithStamp(time: Difference, stamp: Difference): boolean {
  const msOf = (value: Json | undefined): number =>
    isDate(String(value))
      ? Date.parse(String(value))
      : /^\d{10}$/.test(String(value))
        ? Number(value) * 1000
        : Number.NaN;
  const movedBy = ({ was, now }: Difference): number => msOf(now) - msOf(was);
  const isLease = /^(?:ends?|expir|valid|lease)|timestamp/i.test(time.at.at(-1) ?? '');
  return isLease && isStamp(stamp) && Math.abs(movedBy(stamp) - movedBy(time)) <= 1000;
}

/** `/issues/42/fix-the-bell` follows the title "Fix the bell". */
function spellsTitle(spelt: Difference, title: Difference): boolean {
  const parts = (value: Json | undefined): string[] =>
    /^(\w+:\/\/[^/]*)?(.*)/s.exec(typeof value === 'string' ? value : '')?.slice(1) ?? [];
  const bare = (value: Json | undefined): string => (parts(value)[1] ?? '').toLowerCase().replace(/[^\p{L}\d]/gu, '');
  const [origin, path = ''] = parts(spelt.was);
  const isSlug = path.startsWith('/') || /slug|handle|branch/i.test(spelt.at.at(-1) ?? '');
  if (!isSlug || origin !== parts(spelt.now)[0]) return false;
  if (meaningOf(spelt) !== 'other' || meaningOf(title) !== 'caption' || bare(title.was).length < 4) return false;
  return (
    bare(spelt.was).replace(bare(title.was), bare(title.now)) === bare(spelt.now) &&
    bare(spelt.now) !== '' &&
    bare(spelt.was).includes(bare(title.was))
  );
}

/** `tag_count` beside `tags` says nothing that the list does not, nor `size` beside a text of that size. */
function followsFromList({ at, was: before, now: after }: Difference, was: Json, now: Json): boolean {
  if (at.length !== 1 || !/count|^num|size|length|char/i.test(at[0] ?? '') || !isObject(was) || !isObject(now))
    return false;
  const sizeOf = (value: Json | undefined) =>
    typeof value === 'string' && value.length > 20
      ? value.length
      : isScalar(value)
        ? undefined
        : Object.keys(value as object).length;
  return Object.keys(was).some((key) => sizeOf(was[key]) === Number(before) && sizeOf(own(now, key)) === Number(after));
}
