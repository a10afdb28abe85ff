import { type Call, RESOURCE_READ } from '../call.js';
import { isList, isObject, type Json, type JsonObject } from '../json.js';
import { type Argument, argumentsOf } from './arguments.js';
import { roleOf } from './fields.js';
import { distinct } from './lists.js';
import { Index, type Place, type Spot, spotOf } from './places.js';
import type { Reading } from './reading.js';
import { isMapOfRecords, type Path, pathToCore } from './shape.js';
import { nouns, verbOf } from './verbs.js';
import { memoised, singular, wordSet, words } from './words.js';

export type { Place, Spot };

/** One read and what it showed, indexed. */
export class Sight {
  readonly call: Call;
  readonly reading: Reading;
  /** When the agent was shown it. Only the order matters. */
  readonly at: number;
  /** The nouns of the tool, or of the resource's URI. */
  readonly kind: readonly string[];
  /** The arguments that say what to read, as opposed to how. */
  readonly asked: readonly Argument[];
  /** What was asked for, inside any envelope. */
  readonly core: Spot;
  /** Whether the core is many things rather than one. */
  readonly many: boolean;
  /** Where each term names something. */
  readonly places: ReadonlyMap<string, readonly Place[]>;
  readonly index: Index;
  #leaves: readonly Spot[] | undefined;

  /** `same` is an earlier sight of the same call and reading. */
  constructor(call: Call, reading: Reading, at: number, same?: Sight) {
    this.call = call;
    this.reading = reading;
    this.at = at;
    this.kind = same?.kind ?? kindOfRead(call);
    this.asked = same?.asked ?? askedBy(call);
    const listing = isListing(call);
    this.index = same?.index ?? new Index(coreOf(reading.value, this.kind, listing), reading.status === 'found');
    this.core = this.index.core;
    this.places = this.index.places;
    const { node, ids } = this.core;
    this.many = isList(node) || (ids === undefined && (listing || (isObject(node) && isMapOfRecords(node))));
  }

  /** Every scalar, a text as a whole. `index.leavesWhere` finds a few for much less. */
  get leaves(): readonly Spot[] {
    this.#leaves ??= this.index.leavesWhere(() => true);
    return this.#leaves;
  }
}

export function sightOf(call: Call, reading: Reading, at: number): Sight {
  return new Sight(call, reading, at);
}

function coreOf(value: Json, kind: readonly string[], listing: boolean): Spot {
  let core = spotOf(value, undefined, undefined, '', kind);
  for (const key of pathToCore(value, kind, listing))
    core = spotOf((core.node as JsonObject)[key] ?? null, core, key, key, distinct(nouns(key).concat(kind)));
  return core;
}

export function askedBy(call: Call): Argument[] {
  return call.tool === RESOURCE_READ ? askedByUri(call) : argumentsOf(call.args).filter(saysWhat);
}

function saysWhat({ name, term }: Argument): boolean {
  return roleOf(name) !== 'option' && !(name === 'page' && /^\d+$/.test(term));
}

function isListing(call: Call): boolean {
  const verb = verbOf(call);
  return verb === 'list' || verb === 'search' || verb === 'ls';
}

/** Whether a read asks for many things, by its verb or a plural. */
export function asksForMany(call: Call): boolean {
  return isListing(call) || isPlural(call.tool);
}

const isPlural = memoised((tool): boolean => {
  const [name = ''] = words(tool)
    .join(' ')
    .split(/ (?:by|in|for|of|from) /, 1);
  const last = name.split(' ').at(-1) ?? '';
  return singular(last) !== last && !/^(?:details|contents|settings|preferences)$/.test(last);
});

export function kindOfRead(call: Call): readonly string[] {
  if (call.tool !== RESOURCE_READ) return nounsOfCall(call);
  return nouns(String(call.args.uri).replace(/[^/:]*$/, ''));
}

const ACTIONS = wordSet('action operation method op');

/** The nouns of a call's tool, and of the action that it chooses. */
export function nounsOfCall(call: Call): readonly string[] {
  let all = nouns(call.tool);
  for (const name in call.args) {
    const value = call.args[name];
    if (typeof value === 'string' && ACTIONS.has(name)) all = all.concat(nouns(value));
  }
  return all;
}

/** A tool names a resource by its whole URI, its path, or its last segment. */
function askedByUri(call: Call): Argument[] {
  const uri = String(call.args.uri);
  const path = decoded(uri.replace(/^[\w+.-]+:(?:\/\/)?/, ''));
  const spellings = new Set([uri, path, path.replace(/^[^/]*\//, ''), path.replace(/^.*\//, '')]);
  return [...spellings].flatMap((spelling) => argumentsOf({ id: spelling }));
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export function pathOf(spot: Spot): Path {
  return spot.parent && spot.step !== undefined ? [...pathOf(spot.parent), spot.step] : [];
}

/** The records around a spot, innermost first. */
export function enclosing(spot: Spot): Spot[] {
  const around: Spot[] = [];
  for (let outer = spot.parent; outer; outer = outer.parent) if (outer.ids) around.push(outer);
  return around;
}
