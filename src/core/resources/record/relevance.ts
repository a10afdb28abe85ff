// Which changes in a record make a write to it wrong. A change passes only on evidence that it does not matter.

import { isList, isObject, type Json, own } from '../../json.js';
import { roleOf, sameName } from '../../lexicon/fields.js';
import {
  isLook,
  isMachineKept,
  isPhone,
  isStamp,
  isWrittenBy,
  type Meaning,
  meaningOf,
  meaningOfName,
} from '../../lexicon/meaning.js';
import { isDate, isNumeric, termOf } from '../../lexicon/terms.js';
import { isScalar, locate } from '../../results/shape.js';
import { membersOf, scalarsOf } from '../../values.js';
import type { RecordReliance } from '../kinds/record.js';
import { isAnotherText, leavesAlone } from '../kinds/text.js';
import type { Difference } from '../model.js';
import { isHarmlessGrowth, isStepSafe } from './figures.js';

/** The differences between two views of a record that conflict with a write. */
export function conflicts(
  all: readonly Difference[],
  relies: RecordReliance,
  was: Json,
  now: Json,
): readonly Difference[] {
  const found = all.filter((each) => !slidesWithStamp(each, all, relies));
  if (relies.members) {
    const [first = null] = isList(was) ? was : [];
    const inRecord = (each: Difference): boolean =>
      conflicts([{ ...each, at: each.at.slice(1) }], { ...relies, members: false }, first, first).length > 0;
    return found.filter((each) =>
      each.at.length > 1 ? inRecord(each) : relies.action !== 'remarks' || each.now === undefined,
    );
  }
  if (relies.text?.on === 'nothing' && isAnotherText(longestText(was), longestText(now))) return found;
  if (relies.text?.on === 'nothing' && found.some((each) => takesSameKey(each, relies))) return found;
  const open = found.filter((difference) => !liesBesideEdit(difference, relies, was, now));
  if (relies.extent === 'exact') return open;
  const written = Object.keys(relies.sets ?? {});
  const fields = fieldNamesOf(was);
  // Which field `new_text` sets cannot be told if the record has only `body`, so it may be any of its meaning.
  const unplaced = Object.entries(relies.sets ?? {}).filter(
    ([name]) => !fields.some((field) => isWrittenBy(field, name)),
  );
  const setsPlace = relies.action === 'replaces' || written.some((name) => /pos|rank|index|order|seq/i.test(name));
  return open.filter((difference) => {
    if (isControllers(difference, was, relies) || followsFromList(difference, was, now)) return false;
    if (!setsPlace && isRenumbered(difference, was, now)) return false;
    const step = own(relies.steps ?? {}, difference.at.join('.'));
    if (typeof step === 'number') return !isStepSafe(difference.at.join('.'), step, difference.was, difference.now);
    if (isMachineKept(difference) && !setsExactly(difference, written))
      return relies.blind === true && isStamp(difference);
    if (difference.at.some((step) => written.some((name) => isWrittenBy(step, name)))) return true;
    const meaning = meaningOf(difference);
    // A field that has an argument of its own is not what another argument sets.
    const mayBeSet = !relies.settable?.includes(difference.at[0] ?? '');
    if (meaning === 'state' || (mayBeSet && unplaced.some((other) => mayBeOne(other, meaning, difference))))
      return true;
    if (mayLieInText(difference, relies) || (unplaced.length > 0 && isUnlabelled(difference))) return true;
    if ((relies.action === 'updates' || takesMember(difference, relies, was)) && joinsList(difference, was))
      return false;
    if (/^(?:acts|adds)$/.test(relies.action) && isPhone(difference)) return isCopied(difference, relies);
    if (relies.finishes && difference.at.some((step) => /^(?:due|deadline)/i.test(step))) return false;
    if ((relies.action === 'removes' && isLook(difference)) || isHarmlessGrowth(difference, relies)) return false;
    return mindsOtherField(relies, meaning, written.map(meaningOfName)) || isCopied(difference, relies);
  });
}

/**
 * Whether a write minds a change to a field that it does not set. A new label stops a delete, but not a close. A new
 * description stops a close, but not a new due date. A new due date stops a new assignee, but not a new title. A new
 * city stops a new street, but not a new price. Nothing but a state stops a comment.
 */
function mindsOtherField(
  { action }: Pick<RecordReliance, 'action'>,
  meaning: Meaning,
  written: readonly Meaning[],
): boolean {
  if (action === 'replaces' || action === 'removes') return true;
  if (action === 'remarks' || meaning === 'mark') return false;
  if (action === 'acts') return true;
  if (action === 'adds') return meaning !== 'caption';
  return meaning === 'other'
    ? written.includes('other') || written.includes('prose')
    : meaning === 'place' && written.includes(meaning);
}

/** The same, by names alone, for an `UPDATE` of these columns after a read of every column. */
export function mindsColumn(column: string, assigned: readonly string[]): boolean {
  const [meaning, written] = [meaningOfName(column), assigned.map(meaningOfName)];
  if (meaning === 'state' || assigned.some((name) => sameName(name, column))) return true;
  if (isMachineKept({ at: [column], was: 0, now: 1 })) return false;
  return mindsOtherField({ action: written.includes('state') ? 'acts' : 'updates' }, meaning, written);
}

/** An alert's `endsAt` is an hour after it was last sent, and so moves just as far as its `updatedAt` does. */
function slidesWithStamp(time: Difference, all: readonly Difference[], { action }: RecordReliance): boolean {
  const movedBy = ({ was, now }: Difference): number =>
    isDate(String(was)) && isDate(String(now)) ? Date.parse(String(now)) - Date.parse(String(was)) : Number.NaN;
  const isLease = /^(?:ends?|expir|valid|lease)/i.test(time.at.at(-1) ?? '') && action !== 'removes';
  const isItsStamp = (each: Difference): boolean =>
    isStamp(each) && each.at.slice(0, -1).join() === time.at.slice(0, -1).join();
  return isLease && all.some((each) => isItsStamp(each) && Math.abs(movedBy(each) - movedBy(time)) < 1000);
}

/** One more guest does not stop a new time. */
function joinsList({ at, was, now }: Difference, record: Json): boolean {
  return was === undefined && typeof now === 'string' && isList(locate(record, at)[0]);
}

/** The write takes one member out of this list, and leaves the record itself. */
function takesMember({ at }: Difference, { action, terms = {} }: RecordReliance, record: Json): boolean {
  const [list] = locate(record, at);
  return (
    action === 'removes' &&
    at.length > 0 &&
    isList(list) &&
    list.some((each) => Object.hasOwn(terms, termOf(each) ?? ''))
  );
}

function mayBeOne([name, sent]: [string, Json | undefined], changed: Meaning, { at, was, now }: Difference): boolean {
  const written = meaningOfName(name);
  if (written !== 'caption' && written !== 'prose') {
    const mayBeText =
      roleOf(name) === 'payload' ||
      /str|source|code/i.test(name) ||
      (isScalar(sent) ? /\s/.test(String(sent)) : !isBatch(sent));
    return written === changed || (written === 'other' && changed === 'prose' && mayBeText);
  }
  const isText = at.includes('') || [was, now].some((value) => typeof value === 'string' && /\S \S/.test(value));
  return changed === 'caption' || changed === 'prose' || (changed === 'other' && isText);
}

/** `records: [{ id, fields }]` holds the write's records, whose fields are known by their own names. */
function isBatch(sent: Json | undefined): boolean {
  return isList(sent) && sent.length > 0 && sent.every((each) => isObject(each) && each.id !== undefined);
}

/** A line of a view that stands under no label may be a later paragraph of the description that the write sets. */
function mayLieInText(difference: Difference, { sets = {} }: RecordReliance): boolean {
  const isText = ([name, value]: [string, Json | undefined]): boolean =>
    /^desc/i.test(name) || String(value).includes('\n');
  return isUnlabelled(difference) && Object.entries(sets).some(isText);
}

function isUnlabelled({ at }: Difference): boolean {
  return at.length > 0 && at.every((step) => step === '');
}

function setsExactly({ at }: Difference, written: readonly string[]): boolean {
  return written.includes(at.at(-1) ?? '') && !isStamp({ at, was: undefined, now: undefined });
}

/** The write holds the old value, so it may have been made from it. */
function isCopied({ was }: Difference, { terms = {}, texts = [], action }: RecordReliance): boolean {
  const term = termOf(was);
  if (term === undefined || term.length < 6 || action === 'remarks') return false;
  return Object.hasOwn(terms, term) || texts.some((text) => text.includes(term));
}

/** The names of a record's fields at any depth, and the labels in its texts. */
function fieldNamesOf(record: Json): string[] {
  const labels = scalarsOf(record).flatMap((value) =>
    typeof value === 'string'
      ? (value.slice(0, 65_536).match(/(?<=^[^\p{L}\n]{0,8})\p{L}[\p{L} _]{0,39}(?=\**:)/gmu) ?? [])
      : [],
  );
  return [...(isObject(record) ? membersOf(record).map(([name]) => name) : []), ...labels];
}

/** A controller writes the `status` that stands beside a `spec`. Its phase may be why the thing is being removed. */
function isControllers({ at }: Difference, record: Json, { action }: RecordReliance): boolean {
  if (at[0] !== 'status' || !isObject(record) || !isObject(record.spec)) return false;
  return action !== 'removes' || at[1] !== 'phase';
}

/** A card's `pos` moves when another card goes. So does a mail's `id`, where it also has a `uid` that is still the same. */
function isRenumbered({ at, was: before, now: after }: Difference, was: Json, now: Json): boolean {
  const counts = [before, after].every((value) => isNumeric(termOf(value) ?? ''));
  if (at.length !== 1 || !counts || !isObject(was) || !isObject(now)) return false;
  if (/^(?:pos|position|rank|index|seq(?:no)?)$/i.test(at[0] ?? '')) return true;
  if (at[0] !== 'id') return false;
  return Object.keys(was).some((key) => /^(?:uu?id|guid)$/i.test(key) && was[key] === own(now, key));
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

/** An edit at an anchor or a range of lines conflicts only there. What a server derives from the text goes with it. */
function liesBesideEdit(difference: Difference, { text }: RecordReliance, was: Json, now: Json): boolean {
  if (text?.on !== 'anchors' && text?.on !== 'lines') return false;
  const [seen, fresh] = [editedText(was, text), editedText(now, text)];
  if (seen === undefined || fresh === undefined) return false;
  return leavesAlone(text, seen, fresh) && (typeof was === 'string' || meaningOf(difference) !== 'state');
}

/** The longest text that holds the first anchor, if there is one. */
function editedText(record: Json, use: NonNullable<RecordReliance['text']>): string | undefined {
  return longestText(record, use.on === 'anchors' ? use.edits[0]?.oldText : undefined);
}

function longestText(record: Json, part = ''): string | undefined {
  const holding = scalarsOf(record).filter(
    (value): value is string => typeof value === 'string' && value.includes(part),
  );
  return holding.reduce<string | undefined>((a, b) => (b.length > (a?.length ?? -1) ? b : a), undefined);
}

/** Two appends overlap where both start a line with the same number or code, as `102,Florist` and `102,Garage` do. */
function takesSameKey({ was, now }: Difference, { texts = [] }: RecordReliance): boolean {
  const keysIn = (text: Json | undefined): string[] =>
    typeof text === 'string'
      ? (text.match(/(?<=^[-*|# ]{0,6})[A-Za-z_-]{0,12}\d{1,9}(?=[,;\t]| *\||: |\. )/gm) ?? [])
      : [];
  const [had, ours] = [keysIn(was), texts.flatMap(keysIn)];
  return keysIn(now).some((key) => ours.includes(key) && !had.includes(key));
}
