import type { Catalogue } from '../call.js';
import type { Argument } from './arguments.js';
import { asksForMany, type Sight } from './sight.js';
import { firstVerb, nouns } from './verbs.js';
import { wordSet } from './words.js';
import type { Write } from './write.js';

const CONTAINERS = wordSet('cart basket trolley change');
const DOCUMENTS = wordSet('draft plan preview');
const PARTS = wordSet('item line content summary');
const COMPLETING = wordSet('checkout buy purchase pay place order create submit confirm commit apply publish send');
const OUTCOMES = wordSet('order checkout purchase payment commit');

/** Whether a read shows the work in progress that a later call carries out. A list of drafts or plans is a choice. */
export function isStaged({ call, kind }: Pick<Sight, 'call' | 'kind'>): boolean {
  const thing = kind.findLast((noun) => !PARTS.has(noun)) ?? '';
  return CONTAINERS.has(thing) || (DOCUMENTS.has(thing) && !asksForMany(call));
}

/**
 * Whether a write carries out what a read showed. `checkout`, `place_order` and `apply` have no object but the cart or
 * the plan. One that is told what to buy has an object. `named` holds its arguments that equal the read's.
 */
export function completes(write: Write, sight: Sight, named: readonly Argument[]): boolean {
  return (
    isStaged(sight) &&
    mayComplete(write.verb, write.kind, sight.kind) &&
    write.candidates.every(
      (each) => named.includes(each) || /pay|card|address|ship|deliver|coupon|promo|idempot/i.test(each.name),
    )
  );
}

function mayComplete(verb: string | undefined, kind: readonly string[], staged: readonly string[]): boolean {
  // `create_draft` makes the thing, where `create_order` is what comes of it.
  if (verb === 'create' && !kind.some((noun) => OUTCOMES.has(noun))) return false;
  return COMPLETING.has(verb ?? '') && kind.every((noun) => OUTCOMES.has(noun) || staged.includes(noun));
}

const staging = new WeakMap<Catalogue, boolean>();

/** Whether a server has both kinds of tool. The writes of any other need not look for work in progress. */
export function stagesWork(catalogue: Catalogue): boolean {
  let found = staging.get(catalogue);
  if (found === undefined) {
    const names = [...catalogue.keys()];
    const stages = names.map((tool) => ({ call: { tool, args: {} }, kind: nouns(tool) })).filter(isStaged);
    found = stages.some(({ kind }) => names.some((name) => mayComplete(firstVerb(name), nouns(name), kind)));
    staging.set(catalogue, found);
  }
  return found;
}
