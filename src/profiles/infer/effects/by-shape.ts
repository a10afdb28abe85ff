import type { Call } from '../../../core/call.js';
import { isList, isObject } from '../../../core/json.js';
import { isIdLike, roleOf } from '../../../core/lexicon/fields.js';
import { termOf } from '../../../core/lexicon/terms.js';
import { keyOf } from '../../../core/results/shape.js';
import { scalarsOf, someScalar } from '../../../core/values.js';
import { useOf } from '../action.js';
import { type IndexedResult, pathOf } from '../indexed.js';
import { isOwnId, type WriteIntent } from '../intent.js';
import { indexOf, type Read } from '../memory/read.js';
import { recordsIn, type Selector, select } from '../select.js';
import { filterOf, isWithin, valueAt } from '../shapes/filters.js';
import { cellsIn, overlaps, rangeOf } from '../shapes/grid.js';
import {
  fieldOfHash,
  keyOfSettings,
  lineNumbersOf,
  listsLines,
  numbersOf,
  pointersOf,
  positionsOf,
  spanOf,
} from '../shapes/positions.js';
import { batchOf, sectionOf } from '../shapes/sections.js';
import { effectOn, type Inferred, isSamePlace, onRecord, type Planning, placeOf } from './effect.js';

/** `claimed` holds the reads that this shape has judged, and that shared values should not judge again. */
export type Shaped = {
  readonly effects: readonly Inferred[];
  readonly claimed: readonly Read[];
  readonly partly?: boolean;
};

const NONE: Shaped = { effects: [], claimed: [] };
const EXACT = { action: 'replaces', sets: {} } as const;

export function byShape(reads: readonly Read[], planning: Planning): Shaped {
  const here = reads.filter(
    (read) =>
      planning.mayProbe(read.source) && !read.known.partial && isSamePlace(read, planning.write) && indexOf(read),
  );
  for (const shape of [byCells, byPosition, byFilter]) {
    const found = shape(here, planning);
    if (found.effects.length > 0) return found;
  }
  return bySection(reads, planning);
}

function byCells(reads: readonly Read[], planning: Planning): Shaped {
  const written = rangeOf(planning.write.call.args);
  if (!written) return NONE;
  const sheets = reads.filter((read) => {
    const { value, text } = indexOf(read)?.parsed ?? {};
    return cellsIn(text ?? value ?? null, undefined, written) ?? cellsIn(value ?? null, undefined, written);
  });
  const read = sheets.find(({ call }) => overlaps(rangeOf(call.args) ?? written, written));
  if (!read) return NONE;
  const relies = onRecord(EXACT, { extent: 'exact' }, planning);
  const effect = effectOn(
    read,
    { role: 'target', select: { by: 'cells', read: rangeOf(read.call.args), written }, relies, ...inPlace(planning) },
    planning,
  );
  return { effects: [effect], claimed: reads };
}

/** A write that moves other members is not taken in, so that each position keeps the meaning that the agent saw. */
function inPlace({ write }: Planning): { after?: 'read-back'; evidence?: [] } {
  return write.effect === 'changes' && !/^(?:move|reorder|sort|shuffle)$/.test(write.verb ?? '')
    ? { after: 'read-back' }
    : {};
}

function byPosition(reads: readonly Read[], planning: Planning): Shaped {
  const { write, source, context } = planning;
  const { args } = write.call;
  const positions = positionsOf(args, context.catalogue.get(source.tool));
  const isAllThatNames = (read: Read): boolean =>
    write.candidates.every(
      ({ name, term, holders }) =>
        holders.length > 1 ||
        !/^(?:id|reference)$/.test(roleOf(name)) ||
        /row|line/i.test(name) ||
        placeOf(read).some((each) => each.term === term),
    );
  // `get_cell {row}` before `set_cell {row}` asks for one thing by its number, which a shared value finds.
  const listings = reads.filter(
    (read) => isAllThatNames(read) && numbersOf(read.call.args).every((number) => number === 0),
  );
  if (listings.some((read) => isByOwnNumber(indexOf(read), write))) return NONE;
  for (const read of listings) {
    const indexed = indexOf(read);
    if (indexed?.parsed.status !== 'found') continue;
    const pointers = [
      ...(isFieldPatch(indexed, write) ? [] : pointersOf(args)),
      ...fieldOfHash(args, indexed.payload.node),
      ...(showsSettings(indexed, write) ? keyOfSettings(args, indexed.payload.node) : []),
    ];
    const lines = listsLines(indexed.payload.node) ? lineNumbersOf(args) : [];
    const text = lines.length > 0 ? undefined : (indexed.parsed.text ?? longestText(indexed.payload.node));
    const span = text === undefined ? undefined : spanOf(args, read.call.args, text);
    const path = pathOf(indexed.payload) as string[];
    const kept = { keptAs: `${read.resource}#own`, after: 'read-back', role: 'linked', select: { by: 'all' } } as const;
    const followed = indexed.many
      ? []
      : [effectOn(read, { ...kept, relies: onRecord(useOf(write), { path }, planning) }, planning)];
    const isPlaced =
      typeof indexed.payload.node === 'string' ||
      indexed.many ||
      (isObject(indexed.payload.node) && Object.values(indexed.payload.node).some(isList));
    const selector =
      pointers.length > 0 && typeof indexed.payload.node === 'object'
        ? ({ by: 'pointer', pointers } as const)
        : (positions.length > 0 && isPlaced) || lines.length > 0
          ? ({ by: 'position', positions, numbers: [...numbersOf(args), ...lines] } as const)
          : undefined;
    if (!span && (!selector || isPastTheEnd(selector, indexed))) continue;
    const relies = onRecord(EXACT, { extent: 'exact', ...(span && { path, text: { on: 'lines', span } }) }, planning);
    const effect = effectOn(
      read,
      { role: 'target', select: span || !selector ? { by: 'all' } : selector, relies, ...(!span && inPlace(planning)) },
      planning,
    );
    // What the agent's own insert or delete has moved is no longer where the agent saw it.
    const evidence = effect.evidence?.flatMap((each) =>
      'write' in each && !span && each.write.action !== 'removes' && each.write.action !== 'adds'
        ? [{ ...each, same: true }]
        : [],
    );
    const changed = `the position that this call names no longer holds what ${read.source.tool} showed you there`;
    return { effects: [{ ...effect, evidence, says: { changed } }, ...followed], claimed: listings };
  }
  return NONE;
}

/** Place 42 of a list of five is no place in it, so that list says nothing of the write's target. */
function isPastTheEnd(selector: Selector, listing: IndexedResult): boolean {
  const { node } = listing.payload;
  if (selector.by !== 'position' || !isList(node) || selector.positions.some((place) => place <= node.length + 1))
    return false;
  return scalarsOf(select(selector, listing)).every((member) => member === null);
}

function showsSettings({ asked, nouns, many, payload }: IndexedResult, write: WriteIntent): boolean {
  const isOwn = nouns.length > 0 && nouns.every((noun) => write.nouns.includes(noun));
  return (
    isOwn &&
    asked.length === 0 &&
    !many &&
    !Object.values(payload.node ?? {}).some((each) => isList(each) && each.some(isObject))
  );
}

/** On a forge, `index: 42` is the issue with `number: 42`, wherever it stands in the list. */
function isByOwnNumber(listing: IndexedResult | undefined, { call }: WriteIntent): boolean {
  const [first] = listing ? recordsIn(listing) : [];
  return typeof call.args.index === 'number' && isObject(first) && typeof first.number === 'number';
}

/** A patch that reaches into no list sets fields of a record, whose other fields may matter too. */
function isFieldPatch({ payload }: IndexedResult, write: WriteIntent): boolean {
  const isNamed = payload.ids?.some((id) => write.byTerm.get(id)?.some(({ name }) => isOwnId(name, write)));
  const intoList = pointersOf(write.call.args)
    .flat()
    .some((step) => /^(?:\d+|-)$/.test(step));
  return isNamed === true && !intoList && someScalar(write.call.args, (_, field) => field === 'op');
}

function longestText(value: Parameters<typeof termOf>[0]): string | undefined {
  const texts = (isObject(value) ? Object.values(value) : [value]).filter((each) => typeof each === 'string');
  return texts.reduce<string | undefined>((a, b) => (b.length > (a?.length ?? -1) ? b : a), undefined);
}

/** A write with a filter relies on the records that match it, in the latest read that could show them. */
function byFilter(reads: readonly Read[], planning: Planning): Shaped {
  const { write } = planning;
  const conditions = write.effect === 'adds' ? undefined : filterOf(write.call.args)?.conditions;
  if (!conditions) return NONE;
  const selector = { by: 'filter', conditions } as const;
  const views = reads.flatMap((read) => {
    const indexed = indexOf(read);
    if (!indexed || /schema|index|stat|describe|collections|tables|databases/i.test(read.call.tool)) return [];
    const [records, asked] = [recordsIn(indexed), filterOf(read.call.args)?.conditions ?? []];
    const shown =
      records.length === 0 ||
      conditions.every(
        ({ field, op }) => op === 'unknown' || records.some((each) => valueAt(each, field) !== undefined),
      );
    const matches = shown ? (select(selector, indexed) as readonly unknown[]).length : 0;
    const same = isWithin(conditions, asked) && isWithin(asked, conditions);
    const byKey =
      matches > 0 &&
      conditions.some(
        ({ field, op }) => (op === 'eq' || op === 'in') && (isIdLike(field) || field === keyOf(records, [])),
      );
    const counts = /count/i.test(read.call.tool);
    const whole = same || (!counts && shown && (byKey || isWithin(conditions, asked)));
    return whole || (matches > 0 && !counts) ? [{ read, whole, counts, asked, matches }] : [];
  });
  const view = views.find((each) => each.whole && !each.counts) ?? views.find(({ whole }) => whole) ?? views[0];
  if (!view) return NONE;
  const narrow = view.counts ? undefined : narrowedToOne(view.read, view.matches, planning);
  const use = useOf(write);
  const relies = onRecord(
    view.counts ? EXACT : use,
    { extent: view.counts ? 'exact' : 'whole', members: !view.counts },
    planning,
  );
  const changed = `what matches this call's filter has changed since ${view.read.source.tool} showed it`;
  const effect = effectOn(
    view.read,
    {
      role: 'target',
      select: view.counts ? { by: 'all' } : selector,
      relies,
      after: 'read-back',
      says: { changed },
      ...(narrow && { reread: narrow, how: { read: narrow, plain: narrow } }),
    },
    planning,
  );
  // A record that the agent's own write took out of the read's filter can no longer be seen through it.
  const moved = planning.writes.some(
    ({ at, reads: relied, write: own }) =>
      at > view.read.known.at &&
      relied.includes(view.read.resource) &&
      view.asked.some(({ field }) => Object.hasOwn(own.sets, field)),
  );
  return { effects: [effect], claimed: reads, partly: !view.whole || moved };
}

/** The one match in a full page may slide off it, so it is probed by the write's own filter. */
function narrowedToOne(read: Read, matches: number, { source, mayProbe }: Planning): Call | undefined {
  const [ours, theirs, indexed] = [filterOf(source.args), filterOf(read.source.args), indexOf(read)];
  const isFull = indexed !== undefined && recordsIn(indexed).length === Number(read.source.args.limit);
  if (!ours || !theirs || matches !== 1 || !isFull || ours.conditions.some(({ op }) => op !== 'eq')) return undefined;
  if (!isObject(source.args[ours.arg]) || !isObject(read.source.args[theirs.arg])) return undefined;
  const { skip: _, offset: __, ...args } = read.source.args;
  return [{ tool: read.source.tool, args: { ...args, [theirs.arg]: source.args[ours.arg] ?? null } }].find(mayProbe);
}

function bySection(reads: readonly Read[], planning: Planning): Shaped {
  const { write } = planning;
  const batches = reads.flatMap((read) => {
    const [names, indexed] = [batchOf(read.call.args), indexOf(read)];
    const text = indexed && (typeof indexed.payload.node === 'string' ? indexed.payload.node : undefined);
    const name = names.find((each) => write.byTerm.has(termOf(each) ?? ''));
    const replaced = reads.some(
      (other) =>
        other.known.at > read.known.at &&
        placeOf(other).some(({ term }) => term === name) &&
        other.source.tool !== read.source.tool &&
        !/info|stat/i.test(other.source.tool),
    );
    return text && name !== undefined && planning.mayProbe(read.source) && sectionOf(text, name, names) !== undefined
      ? [{ read, name, names, replaced }]
      : [];
  });
  const effects = batches
    .slice(0, 1)
    .filter(({ replaced }) => !replaced)
    .map(({ read, name, names }) => {
      const use = useOf(write, [name]);
      const relies = onRecord(use, { extent: use.action === 'remarks' ? 'scalars' : 'exact' }, planning);
      return effectOn(
        read,
        {
          role: 'target',
          term: name,
          select: { by: 'section', name, names },
          relies,
          after: 'read-back',
          how: { asText: true },
        },
        planning,
      );
    });
  return { effects, claimed: batches.map(({ read }) => read) };
}
