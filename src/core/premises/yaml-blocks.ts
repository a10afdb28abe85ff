import { CST } from 'yaml';
import type { Json } from '../json.js';

const UNUSUAL = /[^\n -~\u00a1-\u2027\u202a-\ufefe\uff00-\ufffd]|[^\S\n ]/;
const KEY = /(?:(?!\.\.\.)([^\s\-?:,[\]{}#&*!|>'"%@`][^:#]{0,200})(?<! )|'([^']{0,200})'|"([^"\\]{0,200})"):(?= |$)/y;
const STARTS_PLAIN = /^(?:[^\-?:,[\]{}#&*!|>'"%@`]|-[^ \n])/;
const ENDS_PLAIN = /:(?:[ \n]|$)|[ \n]#/;
const SINGLE_QUOTED = /^'[^']*(?:''[^']*)*'$/;
const DOUBLE_QUOTED = /^"[^"\\]*(?:\\.[^"\\]*)*"$/s;
const WORDS_IN_BRACKETS = /^\[ *\w[\w./-]*(?:, *\w[\w./-]*)* *\]$/;

class NotPlain extends Error {}

/**
 * The value of YAML in the block style that programs print, or `undefined` for any other text. The library takes
 * some ten times as long, so it is left the scalars that need unfolding, and every text that is in doubt.
 */
export function parseBlocks(text: string): Json | undefined {
  if (UNUSUAL.test(text)) return undefined;
  try {
    return new Blocks(text.split('\n')).document();
  } catch (error) {
    if (error instanceof NotPlain) return undefined;
    throw error;
  }
}

function giveUp(): never {
  throw new NotPlain();
}

function skipSpaces(line: string, from: number): number {
  let at = from;
  while (at < line.length && line[at] === ' ') at++;
  return at;
}

/** `column` is where a node starts in the current line, and `parent` the column of the map or list that holds it. */
class Blocks {
  readonly #lines: readonly string[];
  #at: number;

  constructor(lines: readonly string[]) {
    this.#lines = lines;
    this.#at = lines[0] === '---' ? 1 : 0;
  }

  get #line(): string {
    return this.#lines[this.#at] ?? '';
  }

  document(): Json {
    const value = this.#nextColumn() === 0 ? this.#collection(0) : undefined;
    return value !== undefined && this.#nextColumn() < 0 ? value : giveUp();
  }

  /** Passes over blank lines and comments. At the end it is -1. */
  #nextColumn(): number {
    for (; this.#at < this.#lines.length; this.#at++) {
      const line = this.#line;
      const column = skipSpaces(line, 0);
      if (column < line.length && line[column] !== '#') return column;
    }
    return -1;
  }

  #isDash(column: number): boolean {
    return this.#line[column] === '-' && (this.#line[column + 1] ?? ' ') === ' ';
  }

  #key(column: number): RegExpExecArray | null {
    KEY.lastIndex = column;
    return KEY.exec(this.#line);
  }

  #collection(column: number): Json | undefined {
    if (this.#isDash(column)) return this.#list(column);
    return this.#key(column) ? this.#map(column) : undefined;
  }

  #list(column: number): Json {
    const list: Json[] = [];
    do {
      const start = skipSpaces(this.#line, column + 1);
      if (start === this.#line.length) giveUp();
      list.push(this.#collection(start) ?? this.#scalar(start, column));
    } while (this.#goesOnAt(column) && this.#isDash(column));
    return list;
  }

  #map(column: number): Json {
    const map: Record<string, Json> = {};
    do {
      const [written, plain, single, double] = this.#key(column) ?? giveUp();
      const key = plain ?? single ?? double ?? '';
      if (key === '__proto__' || Object.hasOwn(map, key)) giveUp();
      const start = skipSpaces(this.#line, column + written.length);
      map[key] = start < this.#line.length ? this.#scalar(start, column) : this.#below(column);
    } while (this.#goesOnAt(column));
    return map;
  }

  #goesOnAt(column: number): boolean {
    const next = this.#nextColumn();
    return next > column ? giveUp() : next === column;
  }

  /** The value of a key that ends its line. */
  #below(parent: number): Json {
    this.#at++;
    const column = this.#nextColumn();
    if (column > parent) return this.#collection(column) ?? giveUp();
    return column === parent && this.#isDash(column) ? this.#list(column) : '';
  }

  #scalar(column: number, parent: number): Json {
    const first = this.#line.slice(column);
    const from = ++this.#at;
    const continues = (line: string): boolean => skipSpaces(line, 0) >= Math.min(line.length, parent + 1);
    while (this.#at < this.#lines.length && continues(this.#line)) this.#at++;
    const rest = this.#at === from ? '' : `\n${this.#lines.slice(from, this.#at).join('\n')}`;
    if (!/^[|>]-?$/.test(first)) return flowScalar((first + rest).trimEnd());
    const header = { type: 'block-scalar-header', offset: 0, indent: parent, source: first } as const;
    // The first line sets the indent, and what is indented less is no part of the block.
    const [margin] = /^\n +(?=[^ \n])/.exec(rest) ?? giveUp();
    const outside = (line: string): boolean => line !== '' && skipSpaces(line, 0) < margin.length - 1;
    if (this.#lines.slice(from, this.#at).some(outside) || /\n +$/.test(rest)) giveUp();
    return unfolded({ type: 'block-scalar', offset: 0, indent: parent, props: [header], source: `${rest.slice(1)}\n` });
  }
}

function flowScalar(source: string): Json {
  const token = (type: CST.FlowScalar['type']): CST.FlowScalar => ({ type, offset: 0, indent: 0, source });
  if (STARTS_PLAIN.test(source) && !ENDS_PLAIN.test(source))
    return source.includes('\n') ? unfolded(token('scalar')) : source;
  if (SINGLE_QUOTED.test(source)) return unfolded(token('single-quoted-scalar'));
  if (DOUBLE_QUOTED.test(source)) return unfolded(token('double-quoted-scalar'));
  if (WORDS_IN_BRACKETS.test(source)) return source.match(/[\w./-]+/g) ?? [];
  return source === '[]' ? [] : source === '{}' ? {} : giveUp();
}

function unfolded(token: CST.FlowScalar | CST.BlockScalar): string {
  return CST.resolveAsScalar(token, true, giveUp).value;
}
