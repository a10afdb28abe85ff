import type { Difference } from './differences.js';
import { isBookkeeping } from './fields.js';
import { linesOf, turnover } from './lines.js';
import type { Premise } from './premise.js';
import { isSmallInteger, termOf } from './terms.js';
import { singular, wordSet, words } from './words.js';
import type { Write } from './write.js';

const REMARKS = wordSet('comment reply reaction react note');
// Nothing runs out of these, as it may of seats or stock.
const ACTIVITIES = wordSet(
  'comment commented commenter reply reaction note message activity view like upvote watcher follower subscriber',
);
const MEASURES = wordSet('count num total last latest');
const DETAILS = wordSet('number of at on by time date ts id user author');

/**
 * Whether these differences say only that others were active on a record which the write adds to or works inside. A
 * stamp alone may be the one sign of a change that the read does not show, so it passes only beside a counter, or for
 * a remark.
 */
export function isOnlyActivity(found: readonly Difference[], { rule }: Premise, write: Write): boolean {
  const remarks = write.effect === 'adds' && [write.verb ?? '', ...write.kind].some((word) => REMARKS.has(word));
  if (rule !== 'parent' && !(rule === 'owned' && remarks)) return false;
  const fields = found.flatMap(byLabel);
  const others = fields.filter((each) => !isActivity(each));
  return (remarks || others.length < fields.length) && others.every(({ at }) => isBookkeeping(at.at(-1) ?? ''));
}

/** `comments: 3`, `reply_count`, `last_activity_at`, or `total` under `comments`. */
function isActivity({ at, was, now }: Difference): boolean {
  const own = words(at.at(-1) ?? '');
  const all = own.every((word) => MEASURES.has(word)) ? [...words(at.at(-2) ?? ''), ...own] : own;
  const things = all.filter((word) => !MEASURES.has(word) && !DETAILS.has(singular(word)));
  if (things.length === 0 || !things.every((word) => ACTIVITIES.has(singular(word)))) return false;
  const counts = [was, now].every((value) => isSmallInteger(termOf(value) ?? ''));
  return all.some((word) => MEASURES.has(word)) || (counts && things.some((word) => singular(word) !== word));
}

/** A text's difference as that of its `Label: value` lines. Lines that it only gained are none. */
function byLabel(difference: Difference): Difference[] {
  const { at, was, now } = difference;
  if (at.length > 0 || typeof was !== 'string' || typeof now !== 'string') return [difference];
  const { lost, gained } = turnover(linesOf(was), linesOf(now));
  return lost.map(({ text }) => {
    const [label = '', name = ''] =
      /^[\s*#-]{0,8}([\w ]{1,40})(?:\*\*)?(?::(?:\*\*)? | \((?=\d+\):?$))/.exec(text) ?? [];
    const other = gained.find((each) => each.text.startsWith(label))?.text;
    const valueIn = (line: string): string => line.slice(label.length).replace(/\):?$/, '');
    // A line that holds several fields is not known by its first label.
    const single = label !== '' && other !== undefined && !/: |[|;]/.test(valueIn(text) + valueIn(other));
    return single ? { at: [name], was: valueIn(text), now: valueIn(other) } : difference;
  });
}
