import { isObject, type Json } from '../../core/json.js';
import { isIdLike, roleOf, sameName } from '../../core/lexicon/fields.js';
import { isDate, isDistinctive, termOf } from '../../core/lexicon/terms.js';
import { nounsIn } from '../../core/lexicon/verbs.js';
import { singular } from '../../core/lexicon/words.js';
import { overlap } from '../../core/results/shape.js';
import type { Argument } from './arguments.js';
import { enclosing, type IndexedResult, type Node, TYPE } from './indexed.js';
import { nounsOfArgument, type WriteIntent } from './intent.js';

/** The value that stands beside an argument under a given name. */
export function siblingOf(argument: Argument, name: string): string | undefined {
  for (const holder of argument.holders) {
    for (const key in holder) if (sameName(key, name)) return termOf(holder[key]);
  }
  return undefined;
}

export type Agreement = {
  /** The names under which the argument's siblings and the record's context have the same value, or another. */
  readonly agreed: readonly string[];
  readonly disputed: readonly string[];
  /** The dispute alone shows that this is another thing: the same number on another day, or in another project. */
  readonly elsewhere: boolean;
};

/** Sibling arguments must agree together with a record's fields, those around it, and the read's own arguments. */
export function agreement(
  argument: Argument,
  write: WriteIntent,
  readResult: IndexedResult,
  resultNode: Node,
): Agreement {
  const agreed: string[] = [];
  const disputed: string[] = [];
  let elsewhere = false;
  // A write that changes its target gives new values, which are bound to differ from the old.
  const chooses = write.effect === 'adds' || argument.listed;
  const weigh = (name: string, value: Json | undefined, asked: boolean): void => {
    const ours = siblingOf(argument, name);
    const theirs = ours === undefined || sameName(name, argument.name) ? undefined : termOf(value);
    if (theirs === undefined) return;
    const role = roleOf(name);
    if (role === 'id' || (!asked && role !== 'reference' && role !== 'other' && !isDate(theirs))) return;
    (ours === theirs ? agreed : disputed).push(name);
    if (ours === theirs || agreed.includes(name)) return;
    if (isDate(theirs)) elsewhere ||= chooses && (asked || argument.listed || resultNode.ids !== undefined);
    else if (asked && (chooses || isIdLike(name) || role === 'other')) {
      elsewhere ||= !isDistinctive(argument.term) && (chooses || !moves(write));
    }
  };
  for (const { node } of [resultNode, ...enclosing(resultNode)]) {
    if (isObject(node)) for (const name in node) weigh(name, node[name], false);
  }
  // An id is one row of its table, however that was filtered: a `paid` booking may be for an `open` class.
  const namesTable = readResult.asked.some((asked) => isTableOf(argument, asked));
  for (const asked of readResult.asked)
    if (!asked.listed && !isTableOf(argument, asked) && !(namesTable && roleOf(asked.name) === 'attribute'))
      weigh(asked.name, asked.term, true);
  // Message 1 of `mailbox: Drafts` is not the one that is moved from `sourceMailbox: INBOX`.
  const isFromElsewhere = readResult.asked.some(({ name, term }) =>
    ['source', 'from'].some((end) => (siblingOf(argument, `${end}_${name}`) ?? term) !== term),
  );
  if (isFromElsewhere && !isDistinctive(argument.term)) return { agreed, disputed, elsewhere: true };
  return { agreed, disputed, elsewhere: elsewhere && !isTarget(argument, write, disputed) };
}

/** `class: 2`, in a new row of `bookings`, refers to row 2 of `table: classes`. So does `id: 2` in that same table. */
export function isTableOf(argument: Argument, { name, term }: Argument): boolean {
  if (name !== TYPE && !/^(?:table|collection)/i.test(name)) return false;
  return roleOf(argument.name) === 'id'
    ? siblingOf(argument, name) === term
    : nounsIn(argument.name).at(-1) === singular(term.toLowerCase());
}

function moves(write: WriteIntent): boolean {
  return /^(?:move|assign|reschedule|transfer)$/.test(write.verb ?? '');
}

/** `id` in `update_event(id, date)` is that event, whatever day it was listed under. */
function isTarget(argument: Argument, write: WriteIntent, disputed: readonly string[]): boolean {
  const byId = !argument.listed && /id$/i.test(argument.name) && write.effect !== 'adds';
  return byId && !disputed.some(isIdLike);
}

/** Whether the write names a record. */
export function isNamedBy(record: Node, write: WriteIntent): boolean {
  return record.ids?.some((id) => write.byTerm.has(id)) ?? false;
}

/** Whether a record is another of the kind that the write changes or makes: another order, beside the one ordered. */
export function isSiblingOfTarget(record: Node, write: WriteIntent, except?: Argument): boolean {
  if (!record.ids?.length || isNamedBy(record, write)) return false;
  const makesOne = write.effect === 'adds' && !/^(?:reply|comment|react)$/.test(write.verb ?? '');
  if (makesOne && record.nouns.includes(write.nouns.at(-1) ?? '')) return true;
  return write.candidates.slice(0, 64).some((other) => {
    const role = roleOf(other.name);
    const isId = (role === 'id' || role === 'reference') && other.name !== except?.name;
    return isId && overlap(nounsOfArgument(other.name, write), record.nouns.slice(0, record.parent ? undefined : 2));
  });
}
