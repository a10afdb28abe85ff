import { isList, isObject, type Json, type JsonObject } from '../../core/json.js';
import { termOf } from '../../core/lexicon/terms.js';
import type { Sliced } from '../../core/parse-in-slices.js';
import { entriesOf } from '../../core/results/lines.js';
import {
  ANY,
  idIn,
  isMapOfRecords,
  isScalar,
  keyOf,
  namesOf,
  nounsUnder,
  type Step,
} from '../../core/results/shape.js';

/** A node, and the way to it. */
export type Node = {
  readonly node: Json;
  readonly parent: Node | undefined;
  readonly step: Step | undefined;
  /** The nearest key above it. */
  readonly field: string;
  readonly nouns: readonly string[];
  /** Set on a record: the terms that it goes by, its id first. */
  readonly ids: readonly string[] | undefined;
};

export type Occurrence = {
  /** As a record's id or name, a guessed one, a map's key, a list's member, or the head of a line or row. */
  readonly as: 'id' | 'guess' | 'key' | 'member' | 'line';
  /** The record, the value under the key, the member, or the line. */
  readonly resultNode: Node;
  /** The field that holds the term. */
  readonly field: string;
};

/** A record's ids are known only once it has been visited. */
type Unvisited = Omit<Node, 'ids'> & { ids: Node['ids'] };

export function nodeOf(
  node: Json,
  parent: Node | undefined,
  step: Step | undefined,
  field: string,
  nouns: readonly string[],
): Unvisited {
  return { node, parent, step, field, nouns, ids: undefined };
}

export const LONG_LIST = 2048;
/** Tools take `gid://shop/Product/81` as `81`, and `projects/shop/jobs/nightly` as `nightly`. */
const LONG_ID = /^(?:gid:\/\/.*|[a-z]+s\/[^/]+(?:\/[a-z]+s\/[^/]+)*\/[a-z]+s)\/([^/.]+)$/i;
const METADATA_NAMES = ['name', 'id', 'uid'];

/** Where each term names something in one result. */
export class Index {
  readonly payload: Node;
  readonly occurrences = new Map<string, Occurrence[]>();
  /** Records, and the scalars that are no field of one. A field gets its node only when it is asked for. */
  readonly #nodes: Node[] = [];
  /** The lists that are long enough to be indexed some members at a time, the outer ones first. */
  readonly longLists: (readonly Json[])[] = [];
  readonly #later: (() => void)[] = [];

  /** An index that is `unfinished` lacks the members of its long lists until `finish` has run. */
  constructor(payload: Unvisited, found: boolean, unfinished = false) {
    this.payload = payload;
    if (found) this.#visit(payload);
    if (!unfinished) for (const _ of this.finish());
  }

  *finish(): Sliced<void> {
    for (let next = this.#later.shift(); next; next = this.#later.shift()) {
      yield;
      next();
    }
  }

  /** A measure of the memory that it takes. */
  get size(): number {
    return this.#nodes.length + this.occurrences.size;
  }

  /** The scalars that pass a test, a text as a whole. */
  leavesWhere(test: (node: Json) => boolean): Node[] {
    const found: Node[] = [];
    for (const resultNode of this.#nodes) {
      const { node: record } = resultNode;
      if (!isObject(record)) {
        if (test(record)) found.push(resultNode);
        continue;
      }
      for (const key in record) {
        const node = record[key];
        if (node !== undefined && isScalar(node) && test(node))
          found.push(nodeOf(node, resultNode, key, key, resultNode.nouns));
      }
    }
    return found;
  }

  /** `guess` is the field that tells a record from its fellows. */
  #visit(resultNode: Unvisited, guess?: string): void {
    const { node } = resultNode;
    if (isObject(node)) this.#object(resultNode, node, guess);
    else if (isList(node)) this.#list(resultNode, node);
    else {
      this.#nodes.push(resultNode);
      if (!resultNode.parent && typeof node === 'string') this.#text(resultNode, node);
    }
  }

  #object(resultNode: Unvisited, object: JsonObject, guess: string | undefined): void {
    this.#name(resultNode, object, guess);
    const record = resultNode.ids !== undefined;
    if (record) this.#nodes.push(resultNode);
    const map = !record && isMapOfRecords(object);
    for (const key in object) {
      const node = object[key];
      if (node === undefined || (record && isScalar(node))) continue;
      const child = nodeOf(
        node,
        resultNode,
        key,
        key,
        map || isScalar(node) ? resultNode.nouns : nounsUnder(key, resultNode.nouns),
      );
      if (map) child.ids = [key];
      this.#visit(child);
      if (!record) this.#add(termOf(key), 'key', child, resultNode.field);
    }
  }

  #name(resultNode: Unvisited, object: JsonObject, guess: string | undefined): void {
    const names = namesOf(object, resultNode.nouns);
    const key = resultNode.ids?.[0];
    for (const field of names.length === 0 && guess !== undefined ? [guess] : names) {
      const term = idIn(object, field);
      if (term === undefined) continue;
      resultNode.ids = resultNode.ids ? resultNode.ids.concat(term) : [term];
      if (term !== key) this.#add(term, names.length > 0 ? 'id' : 'guess', resultNode, field);
      if (field === names[0] && term.includes('/')) this.#add(LONG_ID.exec(term)?.[1], 'id', resultNode, field);
    }
    if (resultNode.step === ANY) resultNode.ids ??= [];
    // Some APIs keep a record's name in a part of its own.
    if (names.length === 0 && isObject(object.metadata))
      for (const field of METADATA_NAMES) this.#add(idIn(object.metadata, field), 'id', resultNode, field);
  }

  #list(resultNode: Node, list: readonly Json[]): void {
    if (list.length <= LONG_LIST) {
      this.#members(resultNode, list, list, keyOf(list, resultNode.nouns));
      return;
    }
    this.longLists.push(list);
    this.#later.push(() => {
      const key = keyOf(list, resultNode.nouns);
      for (let from = 0; from < list.length; from += LONG_LIST)
        this.#later.push(() => this.#members(resultNode, list, list.slice(from, from + LONG_LIST), key));
    });
  }

  #members(resultNode: Node, list: readonly Json[], some: readonly Json[], key: string | undefined): void {
    // A guessed key tells these members apart, and may not those of the next result.
    const field = key !== undefined && namesOf(list[0] as JsonObject, resultNode.nouns).length > 0 ? key : undefined;
    for (const node of some) {
      const is = field === undefined ? undefined : idIn(node, field);
      const step = field === undefined || is === undefined ? ANY : { field, is };
      const member = nodeOf(node, resultNode, step, resultNode.field, resultNode.nouns);
      this.#visit(member, key);
      if (isList(node) && node.length > 1 && node.every(isScalar)) this.#add(termOf(node[0]), 'line', member, '');
      if (isScalar(node)) this.#add(termOf(node), 'member', member, resultNode.field);
    }
  }

  #text(parent: Node, text: string): void {
    for (const entry of entriesOf(text, parent.nouns)) {
      const resultNode = nodeOf(entry.text, parent, undefined, '', parent.nouns);
      const whole = termOf(entry.text);
      for (const head of entry.heads) this.#add(head, head === whole ? 'member' : 'line', resultNode, '');
      for (const member of entry.members)
        if (!entry.heads.includes(member)) this.#add(member, 'member', resultNode, '');
    }
  }

  #add(term: string | undefined, as: Occurrence['as'], resultNode: Node, field: string): void {
    if (term === undefined) return;
    const occurrences = this.occurrences.get(term);
    if (occurrences) occurrences.push({ as, resultNode, field });
    else this.occurrences.set(term, [{ as, resultNode, field }]);
  }
}
