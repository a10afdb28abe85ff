import { InputError } from '../../../core/errors.js';

export type Path = readonly (string | number)[];

/** Where one value lies in the text. */
export type Span = {
  readonly path: Path;
  /** The start of its key, or of the value if it has none. */
  readonly from: number;
  /** The last part of its key, which in TOML may be dotted. */
  readonly key?: { readonly start: number; readonly end: number } | undefined;
  readonly start: number;
  readonly end: number;
  /** Commas part it from its neighbours. */
  readonly listed: boolean;
  readonly leaf: boolean;
};

export type Parsed = { readonly value: unknown; readonly spans: readonly Span[] };

export type Syntax = {
  /** Throws `Flaw` for a text that is not well formed. */
  parse(text: string): Parsed;
  /** The source of a pattern for one comment. */
  readonly comment: string;
  key(name: string): string;
  /** What stands between a key and its value. */
  readonly assign: string;
  /** On several lines only if given an indent. */
  literal(value: unknown, indent?: string): string;
};

export const LINE_END = /\r\n|\n|\r/;

/** What is wrong with a file. The message never quotes the text, which may hold secrets. */
export class Flaw extends InputError {
  readonly line: number | undefined;

  constructor(message: string, line?: number) {
    super(message);
    this.line = line;
  }
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split(LINE_END).length;
}

/** `lineAt` for many offsets in one text. */
export function lineFinder(text: string): (offset: number) => number {
  let ends: number[] | undefined;
  return (offset) => {
    ends ??= Array.from(text.matchAll(new RegExp(LINE_END, 'g')), ({ index }) => index);
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((ends[middle] ?? offset) < offset) low = middle + 1;
      else high = middle;
    }
    return low + 1;
  };
}

export function isTable(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isWords(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === 'string');
}

export function valueAt(root: unknown, path: Path): unknown {
  let value = root;
  for (const step of path) {
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, step)) return undefined;
    value = Reflect.get(value, step);
  }
  return value;
}
