// A write to one copy of a thing may rest on the other copies: on there being one, or on there being none.
import { isObject } from '../../../core/json.js';
import { words } from '../../../core/lexicon/words.js';
import { isTwin, substanceOf } from '../../../core/resources/record/rivals.js';
import { indexOf, type Read } from '../memory/read.js';
import { comparesRecord } from '../premise.js';
import { recordsIn } from '../select.js';
import type { View } from './by-value.js';
import { effectOn, type Inferred, isElsewhere, type Planning } from './effect.js';

const BRINGS_BACK = /^re(?:try|queue|send|run|play|drive|submit|open|store)$/;
const MOST_READS = 2;

/** To remove one of two copies relies on the other's staying. To retry a job relies on nobody having queued it anew. */
export function byTwin(reads: readonly Read[], views: readonly View[], planning: Planning): Inferred[] {
  const { write, writes, mayProbe } = planning;
  const removes = write.effect === 'removes';
  const targets = views.flatMap(({ effect, premise }) =>
    effect.role === 'target' && comparesRecord(premise.kind) ? premise : [],
  );
  const { node } = targets[0]?.resultNode ?? {};
  const isOne = new Set(targets.map(({ matchedValue }) => matchedValue)).size === 1;
  if (!isObject(node) || !isOne || !(removes || words(write.call.tool).some((word) => BRINGS_BACK.test(word))))
    return [];
  const substance = substanceOf(node);
  const listings = reads.filter((read) => {
    const indexed = mayProbe(read.source) && read.notes.leftFrom === undefined ? indexOf(read) : undefined;
    if (!indexed?.many || isElsewhere(read, write)) return false;
    const copies = recordsIn(indexed).filter((record) => isObject(record) && isTwin(substance, record));
    const since = writes.filter(({ at }) => at > read.known.at).map((each) => each.write);
    if (!removes) return copies.length === 0 && !since.some(({ action }) => action === 'adds');
    const isCopy = (name: string): boolean =>
      indexed.occurrences.get(name)?.some(({ resultNode }) => copies.includes(resultNode.node)) === true;
    return copies.length === 2 && !since.some(({ names }) => names.length === 0 || names.some(isCopy));
  });
  return listings.slice(0, MOST_READS).map((read) => {
    const changed = removes
      ? `${read.source.tool} showed two copies of what this call removes, and no longer does`
      : `${read.source.tool} now shows a copy of what this call brings back`;
    const part = { select: { by: 'twin', substance }, says: { changed }, how: { guessed: true } } as const;
    const relies = { kind: 'set', minds: removes ? 'lost' : 'gained' } as const;
    return effectOn(read, { ...part, role: 'premise', relies }, planning);
  });
}
