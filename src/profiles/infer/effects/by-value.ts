// Premises that share a value with the write, as effects.

import type { Call } from '../../../core/call.js';
import { isObject } from '../../../core/json.js';
import { isContainer, roleOf } from '../../../core/lexicon/fields.js';
import { termOf } from '../../../core/lexicon/terms.js';
import { groupBy } from '../../../core/lists.js';
import type { Known } from '../../../core/resources/model.js';
import { overlap } from '../../../core/results/shape.js';
import { knownIn } from '../../../engine/memory.js';
import { sawItGo, shownAgain } from '../batch.js';
import { namingReads } from '../getters.js';
import type { IndexedResult } from '../indexed.js';
import { isOwnId, nounsOfArgument, type WriteIntent } from '../intent.js';
import { resourceOf } from '../memory/names.js';
import { indexOf, type Read } from '../memory/read.js';
import { isNamed, type Premise } from '../premise.js';
import { hasFieldsOf, laterViews, premisesOf, replaces } from '../premises.js';
import type { How } from '../probe.js';
import { entriesIn } from '../select.js';
import { filterOf } from '../shapes/filters.js';
import { getOf, requestOf } from '../shapes/http.js';
import { completed } from './completed.js';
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
