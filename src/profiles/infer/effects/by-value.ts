// Premises that share a value with the write, as effects.
import type { Call } from '../../../core/call.js';
import { equal, isList, isObject, type Json } from '../../../core/json.js';
import { isContainer, isPaging, roleOf } from '../../../core/lexicon/fields.js';
import { isWrittenBy, meaningOfName } from '../../../core/lexicon/meaning.js';
import { termOf } from '../../../core/lexicon/terms.js';
import { groupBy } from '../../../core/lists.js';
import type { RecordReliance } from '../../../core/resources/kinds/record.js';
import { type Evidence, isAbsent, type Known } from '../../../core/resources/model.js';
import { ANY, overlap } from '../../../core/results/shape.js';
import { membersOf, someScalar } from '../../../core/values.js';
import { knownIn } from '../../../engine/memory.js';
import { useOf } from '../action.js';
import { narrowedRead, sawItGo, shownAgain } from '../batch.js';
import { namingReads } from '../getters.js';
import type { IndexedResult } from '../indexed.js';
import { isOwnId, nounsOfArgument, type WriteIntent } from '../intent.js';
import { resourceOf } from '../memory/names.js';
import { indexOf, type Read } from '../memory/read.js';
import { naming } from '../named.js';
import { isNamed, type Premise } from '../premise.js';
import { hasFieldsOf, isAboutIt, laterViews, premisesOf, replaces } from '../premises.js';
import type { How } from '../probe.js';
import { entriesIn } from '../select.js';
import { filterOf } from '../shapes/filters.js';
import { getOf, requestOf } from '../shapes/http.js';
import { effectOn, type Inferred, type Planning } from './effect.js';
import { partFor } from './part.js';

/** A premise, the read that it lies in, and the effect that it makes. */
export type View = { readonly premise: Premise; readonly read: Read; readonly effect: Inferred };

/** The premises of a write in these reads, less those that a later read has replaced. */
export async function byValue(reads: readonly Read[], planning: Planning): Promise<View[]> {
  const { write, context } = planning;
  const indexed = new Map(
    reads.flatMap((read): [IndexedResult, Read][] => [indexOf(read)].flatMap((each) => (each ? [[each, read]] : []))),
  );
  const readOf = ({ readResult }: Premise): Read => indexed.get(readResult) as Read;
  const all = premisesOf(write, [...indexed.keys()]).filter((premise) => {
    const { known, notes } = readOf(premise);
    if (notes.leftFrom !== undefined) return premise.kind === 'owned';
    return !known.partial || (isNamed(premise) && premise.kind !== 'absent');
  });
  const targets = targetsAmong(all, write);
  const views = await Promise.all(
    all.map(async (premise): Promise<View & { known: Known | undefined }> => {
      const read = readOf(premise);
      const part = partFor(premise, read.known.partial === true, targets.includes(premise), planning);
      const effect = effectOn(
        read,
        {
          ...part,
          how: { ...part.how, listed: listedOf(premise, read, sawItGo(premise, all, [...indexed.keys()]), planning) },
        },
        planning,
      );
      const own = effect.resource === read.resource ? undefined : knownIn(await context.knowledge.get(effect.resource));
      return { premise, read, effect, known: own && own.at > read.known.at ? own : effect.known };
    }),
  );
  const byTerm = groupBy(views, ({ premise }) => premise.matchedValue);
  const outdated = await Promise.all(views.map((view) => wasAskedForSince(view, views, planning)));
  const current = views.filter((view, i) => {
    if (outdated[i]) return false;
    // What a write's result showed is behind the getter's view of it, once a later write has brought that up to date.
    const isAhead = ({ read }: View): boolean =>
      `${read.resource}#written` === view.read.resource && read.known.at > view.read.known.at;
    if (views.some(isAhead)) return false;
    const others = byTerm.get(view.premise.matchedValue) ?? [];
    const premises = others
      .filter(({ effect }) => effect.probe !== undefined || view.effect.probe === undefined)
      .map(({ premise }) => premise);
    // A view that has taken in the agent's write is not replaced by a read that began before that write.
    const later = laterViews(view.premise, premises).filter(
      ({ readResult }) =>
        readResult.at >= (view.known?.at ?? 0) || readOf({ readResult } as Premise).known.at >= (view.known?.at ?? 0),
    );
    const replaced = later.some(
      (other) => replaces(other, view.premise) && (!readOf(other).known.partial || hasFieldsOf(other, view.premise)),
    );
    return !replaced && !shownAgain(view.premise, premises);
  });
  const needed = current.filter(
    ({ premise }) =>
      premise.kind !== 'exists' ||
      !current.some(
        (other) => !/^(?:exists|present|copied)$/.test(other.premise.kind) && other.effect.role === 'target',
      ),
  );
  const unique = [...new Map(needed.map((view) => [view.effect.resource, view])).values()];
  return unique.map((view) => {
    const others = (byTerm.get(view.premise.matchedValue) ?? []).filter(
      ({ premise }) => premise.kind !== 'copied' && premise.kind !== 'exists' && premise.kind !== 'present',
    );
    const same = others.filter(
      ({ premise }) => premise.argument?.listed !== true || premise.argument === view.premise.argument,
    );
    return { ...view, effect: completed(view, same, planning) };
  });
}

/** The write names a listed record by its title, and the agent has since asked for it by id and seen that title gone. */
async function wasAskedForSince(
  { premise, read, effect }: View,
  views: readonly View[],
  { context }: Planning,
): Promise<boolean> {
  const getter = effect.probe?.listed?.getter;
  if (!getter || Object.values(getter.args).some((value) => termOf(value) === premise.matchedValue)) return false;
  const resource = resourceOf(context.server, getter);
  if (views.some((view) => view.read.resource === resource)) return false;
  return ((await context.knowledge.get(resource))?.at ?? 0) > read.known.at;
}

/** The premises about the thing that the write changes, as opposed to those that it refers to. An addition has only those. */
function targetsAmong(all: readonly Premise[], write: WriteIntent): readonly Premise[] {
  if (write.effect === 'adds') return all;
  const records = all.filter(({ kind }) => kind !== 'copied' && kind !== 'exists' && kind !== 'parent');
  // An empty listing of a queue is not what a write to a job of that queue changes.
  const isEmptyHolder = ({ kind, argument }: Premise): boolean =>
    kind === 'absent' &&
    isContainer(argument?.name ?? '') &&
    records.some((other) => other.kind !== 'absent' && !isContainer(other.argument?.name ?? ''));
  const own = records.filter(
    (each) =>
      (isNamed(each) && !isEmptyHolder(each)) ||
      isOwnId(each.argument?.name ?? '', write) ||
      (write.nouns.length === 0 && !isContainer(each.argument?.name ?? '')),
  );
  const unread = write.candidates.some(
    ({ name, holders }) => holders.length === 1 && roleOf(name) !== 'name' && isOwnId(name, write),
  );
  return own.length > 0 || unread
    ? own
    : records.filter(
        ({ argument }) => !isContainer(argument?.name ?? '') || records.every((each) => each.argument === argument),
      );
}

/** How to find a record that may have left its listing, or that was shown by a call which cannot be repeated. */
function listedOf(premise: Premise, read: Read, went: boolean, planning: Planning): How['listed'] {
  const { kind, readResult, resultNode } = premise;
  const repeats = planning.mayProbe(read.source);
  const isEntry =
    (kind === 'owned' || kind === 'present') &&
    (readResult.many || typeof readResult.payload.node === 'string') &&
    (resultNode.parent === readResult.payload || resultNode.parent?.parent === readResult.payload);
  if (repeats ? !isEntry : kind !== 'owned') return undefined;
  return {
    size: read.notes.leftFrom === undefined ? entriesIn(readResult).length : 0,
    left: went || read.notes.leftFrom !== undefined,
    getter: getterOf(premise, read, planning),
  };
}

function getterOf(
  { resultNode, matchedValue, argument }: Premise,
  read: Read,
  { write, source, context, mayProbe }: Planning,
): Call | undefined {
  const own = isObject(resultNode.node) ? resultNode.node : { id: matchedValue };
  const values = [own, ...(argument?.holders ?? []), source.args, read.source.args];
  const isOwn = overlap(nounsOfArgument(argument?.name ?? '', write), write.nouns);
  const named = namingReads(
    context.catalogue,
    isOwn ? [...resultNode.nouns, ...write.nouns] : resultNode.nouns,
    values,
  ).filter(({ args }) =>
    Object.values(args).some((value) => [matchedValue, ...(resultNode.ids ?? [])].includes(termOf(value))),
  );
  const request = isOwn ? requestOf(source, context.catalogue.get(source.tool)) : undefined;
  const filter = filterOf(read.source.args);
  const key =
    isObject(resultNode.step) && filter && isObject(read.source.args[filter.arg]) ? resultNode.step.field : undefined;
  const filtered =
    filter && typeof key === 'string' && key !== '_id'
      ? [{ tool: read.source.tool, args: { ...read.source.args, [filter.arg]: { [key]: own[key] } } }]
      : [];
  return [
    ...named,
    ...[request && getOf(source, request, matchedValue)].filter((each) => each !== undefined),
    ...filtered,
  ].find(mayProbe);
}

/** Adds what only all the views of a thing can tell together. */
function completed(
  { premise, read, effect, known }: View & { known: Known | undefined },
  same: readonly (View & { known: Known | undefined })[],
  planning: Planning,
): Inferred {
  const { write, context } = planning;
  const views = same.flatMap(({ premise: other, known: state, effect: { known: shown } }): Evidence[] => {
    const payload = (value: Known) =>
      other.kind !== 'owned' && !isAbsent(value) && value === shown
        ? { ...value, value: other.resultNode.node }
        : value;
    const emptied = other.kind === 'absent' && shown ? [{ at: other.readResult.at, view: { digest: 'absent' } }] : [];
    return emptied.length > 0
      ? emptied
      : shown && (other !== premise || state !== shown)
        ? [{ at: other.readResult.at, view: payload(shown) }]
        : [];
  });
  const evidence = [...views, ...(effect.evidence ?? [])];
  // The write that took the record out of its list may have been read back through the getter.
  const isUnlisted = (at: number): boolean =>
    at > (known?.at ?? 0) || (at === known?.at && !!effect.probe?.listed?.getter);
  const wrote = evidence.some((each) => 'write' in each && each.same && isUnlisted(each.at));
  const listed = effect.probe?.listed && {
    ...effect.probe.listed,
    left: effect.probe.listed.left || wrote || (known !== undefined && isAbsent(known)),
  };
  const select =
    effect.probe?.select.by === 'record' && known?.value !== undefined
      ? { ...effect.probe.select, like: known.value }
      : effect.probe?.select;
  const narrowed = narrowedRead(premise, context.catalogue.get(read.source.tool));
  const blind = effect.relies.kind === 'record' && effect.role === 'target' && isBlind(premise, same, write);
  const relies =
    effect.relies.kind === 'record'
      ? {
          ...effect.relies,
          blind,
          ...(isSideView(premise, effect.relies, same) && { action: 'remarks' as const, sets: {} }),
        }
      : effect.relies;
  return {
    ...effect,
    evidence,
    relies,
    probe: effect.probe && select && { ...effect.probe, select, listed },
    ...(narrowed && equal(read.call, read.source) && { reread: narrowed }),
    // A listing does not show what a blind write destroys, and a record may have left its page by the time it is read.
    ...((blind || isPaged(premise.readResult)) && { getter: listed?.getter }),
    ...(isWitness(premise, write) && { anyOf: premise.matchedValue }),
    ...(!isWitness(premise, write) &&
      premise.argument &&
      premise.kind !== 'copied' &&
      premise.kind !== 'exists' && { vouches: premise.matchedValue }),
  };
}

/** A task's last result shows nothing that an update of the task sets, and so counts only for its state. */
function isSideView(
  { kind, resultNode, readResult }: Premise,
  { action, sets = {} }: RecordReliance,
  same: readonly View[],
): boolean {
  const showsSome = (record: Json): boolean => Object.keys(sets).some((name) => shows(record, name));
  const showsAll = (record: Json): boolean => Object.keys(sets).every((name) => shows(record, name));
  return (
    kind === 'record' &&
    action === 'updates' &&
    /result|output|execution|(?:run|log)s?$/i.test(readResult.call.tool) &&
    isObject(resultNode.node) &&
    !showsSome(resultNode.node) &&
    same.some(
      ({ premise, read }) =>
        premise.kind === 'record' &&
        !read.known.partial &&
        showsSome(premise.resultNode.node) &&
        showsAll(premise.resultNode.node),
    )
  );
}

function isPaged({ call, payload }: IndexedResult): boolean {
  const envelope = payload.parent?.node;
  return [...Object.keys(call.args), ...(isObject(envelope) ? Object.keys(envelope) : [])].some(
    (name) => isPaging(name) || /^(?:page|skip|after|limit)$/i.test(name),
  );
}

/** Whether the write destroys or sends something that none of the agent's views of the record showed. */
function isBlind(premise: Premise, same: readonly View[], write: WriteIntent): boolean {
  const located = [premise.matchedValue ?? '', ...premise.readResult.asked.map(({ term }) => term)];
  const { action, sets } = useOf(write, located);
  const views = same.length > 0 ? same : [{ premise, read: undefined }];
  const inFull = views.some((each) => isNamed(each.premise) && !isAboutIt(each.premise) && !each.read?.known.partial);
  const sendsIt =
    write.effect === 'adds' &&
    /^(?:send|submit|pay)$/.test(write.verb ?? '') &&
    overlap(write.nouns, premise.resultNode.nouns);
  if (action === 'removes' || action === 'replaces' || sendsIt)
    return !inFull && !views.some((each) => each.read?.known.partial && hasProse(each.premise.resultNode.node));
  return (
    write.effect === 'changes' &&
    !inFull &&
    Object.keys(sets).some((name) => !views.some((each) => shows(each.premise.resultNode.node, name)))
  );
}

function hasProse(record: Json): boolean {
  return isObject(record) && Object.keys(record).some((field) => meaningOfName(field) === 'prose');
}

function shows(record: Json, name: string): boolean {
  // Custom fields come as a list, such as `[{id: "person", text: "Ann"}]`.
  const isListed = (value: Json, field: string): boolean => /^(?:id|key|name)$/.test(field) && value === name;
  return (
    isObject(record) && (membersOf(record).some(([field]) => isWrittenBy(field, name)) || someScalar(record, isListed))
  );
}

/**
 * Whether a premise is only one of several witnesses that its identifier exists: a list that the write does not name,
 * or a combination, such as a journey of two legs, which goes when any of its parts does.
 */
function isWitness({ kind, resultNode, readResult }: Premise, write: WriteIntent): boolean {
  if (kind === 'present') return write.effect === 'adds' && readResult.asked.length > 0 && !naming(write, readResult);
  return kind === 'owned' && resultNode.parent?.step === ANY && isList(resultNode.parent.node);
}
