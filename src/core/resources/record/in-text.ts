// Whether a change lies in the text that a write sets or edits, or only beside it.
import type { Json } from '../../json.js';
import { meaningOf } from '../../lexicon/meaning.js';
import { linesOf } from '../../results/lines.js';
import { scalarsOf } from '../../values.js';
import type { RecordReliance } from '../kinds/record.js';
import { leavesAlone } from '../kinds/text.js';
import type { Difference } from '../model.js';

/**
 * A line of a view may be a later paragraph of the text that the write sets: one that stands under no label, or one
 * that only looks labelled and stands below that text's start.
 */
export function testOfText({ sets = {} }: RecordReliance, views: readonly Json[]): (difference: Difference) => boolean {
  const texts = Object.entries(sets).filter(([name, value]) => /^desc/i.test(name) || String(value).includes('\n'));
  if (texts.length === 0) return () => false;
  const sent = new Set(texts.flatMap(([, text]) => (String(text).includes('\n') ? linesOf(String(text)) : [])));
  const [before, after] = views.map((view) => {
    const lines = typeof view === 'string' && sent.size > 0 ? view.split('\n') : [];
    const start = lines.findIndex(
      (line) => (sent.has(line) && line.length > 3) || /^(?:source|content|body):$/i.test(line),
    );
    return start < 0 ? undefined : lines.slice(start + 1).join('\n');
  });
  return (difference) => {
    const [below, value] = difference.now === undefined ? [before, difference.was] : [after, difference.now];
    return isUnlabelled(difference) || (typeof value === 'string' && below?.includes(value) === true);
  };
}

export function isUnlabelled({ at }: Difference): boolean {
  return at.length > 0 && at.every((step) => step === '');
}

/** An edit at an anchor or a range of lines conflicts only there. What a server derives from the text goes with it. */
export function liesBesideEdit(difference: Difference, { text }: RecordReliance, was: Json, now: Json): boolean {
  if (text?.on !== 'anchors' && text?.on !== 'lines') return false;
  const [seen, fresh] = [editedText(was, text), editedText(now, text)];
  if (seen === undefined || fresh === undefined) return false;
  return leavesAlone(text, seen, fresh) && (typeof was === 'string' || meaningOf(difference) !== 'state');
}

/** The longest text that holds the first anchor, if there is one. */
function editedText(record: Json, use: NonNullable<RecordReliance['text']>): string | undefined {
  return longestText(record, use.on === 'anchors' ? use.edits[0]?.oldText : undefined);
}

export function longestText(record: Json, part = ''): string | undefined {
  const holding = scalarsOf(record).filter(
    (value): value is string => typeof value === 'string' && value.includes(part),
  );
  return holding.reduce<string | undefined>((a, b) => (b.length > (a?.length ?? -1) ? b : a), undefined);
}

/** Two appends overlap where both start a line with the same number or code, as `102,Florist` and `102,Garage` do. */
export function takesSameKey({ was, now }: Difference, { texts = [] }: RecordReliance): boolean {
  const keysIn = (text: Json | undefined): string[] =>
    typeof text === 'string'
      ? (text.match(/(?<=^[-*|# ]{0,6})[A-Za-z_-]{0,12}\d{1,9}(?=[,;\t]| *\||: |\. )/gm) ?? [])
      : [];
  const [had, ours] = [keysIn(was), texts.flatMap(keysIn)];
  return keysIn(now).some((key) => ours.includes(key) && !had.includes(key));
}
