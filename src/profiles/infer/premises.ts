import { RESOURCE_READ } from '../../core/call.js';
import { equal, isObject } from '../../core/json.js';
import { isSelector } from '../../core/lexicon/verbs.js';
import { flatMap } from '../../core/lists.js';
import { overlap } from '../../core/results/shape.js';
import { copiedPremises } from './copied.js';
import { type IndexedResult, pathOf } from './indexed.js';
import type { WriteIntent } from './intent.js';
import { namedPremise, naming } from './named.js';
import { ownedPremises } from './owned.js';
import { isNamed, type Premise } from './premise.js';

/** Everything in these reads that a write may rely on, including what a later read has replaced. */
export function premisesOf(write: WriteIntent, readResults: readonly IndexedResult[]): Premise[] {
  const usable = readResults.filter(({ parsed }) => parsed.status !== 'failed');
  const owned = ownedPremises(write, usable);
  const identified = flatMap(usable, (readResult): Premise[] => {
    const inside = owned.filter((premise) => premise.readResult === readResult);
    const named = namedPremise(
      write,
      readResult,
      inside.map(({ argument }) => argument),
    );
    if (!named) return inside;
    if (named.kind === 'document' || named.kind === 'record') return [named];
    const members = inside.filter(({ resultNode }) => resultNode !== readResult.payload);
    return named.kind === 'exists' && members.length > 0 ? members : [named, ...members];
  });
  const premises = withoutNeedlessPresence(write, identified);
  return premises.concat(copiedPremises(write, usable, premises));
}

/** Presence is a premise only where nothing more is known of the identifier, or the write names the list too. */
function withoutNeedlessPresence(write: WriteIntent, premises: readonly Premise[]): readonly Premise[] {
  if (!premises.some(({ kind }) => kind === 'present')) return premises;
  const records = new Set(
    premises.filter(({ kind }) => kind !== 'present' && kind !== 'exists').map(({ matchedValue }) => matchedValue),
  );
  return premises.filter(
    ({ kind, matchedValue, readResult }) =>
      kind !== 'present' || !records.has(matchedValue) || naming(write, readResult) !== undefined,
  );
}

/** The later reads of the same thing, whichever tool made them. */
export function laterViews(premise: Premise, all: readonly Premise[]): Premise[] {
  return all.filter(
    (other) =>
      other.readResult.at > premise.readResult.at &&
      other.kind !== 'copied' &&
      other.kind !== 'exists' &&
      other.matchedValue === premise.matchedValue &&
      (other.argument?.listed !== true || other.argument === premise.argument),
  );
}

/** Whether a later view shows all that an earlier one did, so that the earlier need not be probed. */
export function replaces(later: Premise, earlier: Premise): boolean {
  if (earlier.kind === 'copied' || earlier.kind === 'exists') return false;
  const kinds = [...earlier.readResult.nouns, ...earlier.resultNode.nouns];
  const anyTool = later.readResult.call.tool === RESOURCE_READ || earlier.readResult.call.tool === RESOURCE_READ;
  const sameThing = anyTool || later.readResult.nouns.every((noun) => kinds.includes(noun));
  if (earlier.kind === 'absent') return sameThing || overlap(later.resultNode.nouns, kinds);
  if (!isNamed(earlier) && isNamed(later))
    return (
      (sameThing || hasFieldsOf(later, earlier)) &&
      !isAboutIt(later) &&
      later.readResult.nouns.length >= facets(earlier)
    );
  if (!isNamed(later)) return later.kind === earlier.kind && showsAsMuch(later, earlier);
  if (!sameThing || !sameAction(later, earlier)) return false;
  if (later.kind === 'absent' || (isAboutIt(earlier) && !isAboutIt(later))) return true;
  if (
    isAboutIt(later) !== isAboutIt(earlier) ||
    (!anyTool && later.readResult.nouns.length < earlier.readResult.nouns.length)
  )
    return false;
  return isObject(earlier.resultNode.node) && isObject(later.resultNode.node)
    ? hasFieldsOf(later, earlier) || (isFull(later, earlier) && sharesFields(later, earlier))
    : isFull(later, earlier);
}

/** A map from names to prices is about prices, which a read of the named thing need not show. */
function facets(earlier: Premise): number {
  return earlier.kind === 'owned' && earlier.resultNode.step !== undefined && !isObject(earlier.resultNode.node)
    ? earlier.readResult.nouns.length
    : 0;
}

/** Metadata says that a thing changed, and not how, so seeing it is no substitute for seeing the thing. */
export function isAboutIt({ readResult }: Premise): boolean {
  return /info|meta|stat(?!us|e)|exists/i.test(readResult.call.tool) && !/information/i.test(readResult.call.tool);
}

function sameAction(later: Premise, earlier: Premise): boolean {
  if (later.readResult.call.tool !== earlier.readResult.call.tool) return true;
  const { args } = earlier.readResult.call;
  return Object.keys(args).every((name) => !isSelector(name) || args[name] === later.readResult.call.args[name]);
}

/** The later read has no option, such as a range of lines, that the earlier one lacked. */
function isFull(later: Premise, earlier: Premise): boolean {
  const before = Object.values(earlier.readResult.call.args);
  const asked = new Set(later.readResult.asked.map(({ name }) => name));
  if (later.readResult.call.tool === RESOURCE_READ) return true;
  return Object.entries(later.readResult.call.args).every(
    ([name, value]) => asked.has(name) || isSelector(name) || before.some((other) => equal(other, value)),
  );
}

function showsAsMuch(later: Premise, earlier: Premise): boolean {
  const asked = ({ readResult }: Premise): string => readResult.asked.map(({ term }) => term).join();
  // Being in one list says nothing of being in another.
  if (earlier.kind === 'present' && asked(later) !== asked(earlier)) return false;
  if (
    later.readResult.call.tool === earlier.readResult.call.tool &&
    equal(pathOf(later.resultNode), pathOf(earlier.resultNode))
  ) {
    return !isObject(earlier.resultNode.node) || hasFieldsOf(later, earlier);
  }
  return overlap(later.resultNode.nouns, earlier.resultNode.nouns) && hasFieldsOf(later, earlier);
}

/** `get_task_result` has a task's id, and none of its other fields. */
function sharesFields(later: Premise, earlier: Premise): boolean {
  const [ours = [], theirs = []] = [later, earlier].map(({ resultNode }) => Object.keys(Object(resultNode.node)));
  const shared = theirs.filter((field) => ours.includes(field));
  return later.readResult.call.tool === earlier.readResult.call.tool || shared.length * 2 >= theirs.length;
}

export function hasFieldsOf(
  { resultNode: { node: later } }: Premise,
  { resultNode: { node: earlier } }: Premise,
): boolean {
  return isObject(later) && isObject(earlier) && Object.keys(earlier).every((field) => Object.hasOwn(later, field));
}
