import { InputError } from '../../core/errors.js';
import type { Json } from '../../core/json.js';
import { parsedLoosely } from './exact.js';
import { type Piece, Scanner } from './scanner.js';

export type Value = { readonly value: Json; readonly line: number; readonly opens?: boolean | undefined };

const MAX_VALUE = 256 * 2 ** 20;
/** A first line longer than this is not waited for. The scanner reads any layout, only slower. */
const MAX_FIRST_LINE = 8 * 2 ** 20;

/** The JSON values in a file, whether one to a line or laid out freely. */
export class Values {
  readonly #file: string;
  #scanner: Scanner | undefined;
  #byLine = false;
  #rest = '';
  #line = 1;
  #cutShort = false;
  #skipped = 0;
  #firstSkipped = 0;

  constructor(file: string) {
    this.#file = file;
  }

  push(text: string): Value[] {
    if (this.#rest.length + (this.#scanner?.held ?? 0) > MAX_VALUE) {
      throw new InputError(`${this.#file} holds one JSON value of over 256 MiB. Give it one run or record a line`);
    }
    if (this.#scanner) return this.#parse(this.#scanner.push(text));
    if (this.#byLine) return this.#lines(text);
    this.#rest += text;
    const ready =
      this.#rest.length > MAX_FIRST_LINE || (text.includes('\n') && /\S[^\n]*\n\s*\S/y.test(this.#rest.trimStart()));
    return ready ? this.#begin() : [];
  }

  end(): Value[] {
    const values = this.#scanner || this.#byLine ? [] : this.#begin();
    if (this.#rest.trim() !== '') {
      const value = parsedLoosely(this.#rest.trim());
      if (value !== undefined) return [...values, { value, line: this.#line }];
      this.#cutShort = true;
      this.#scanner = new Scanner(this.#line);
      return [...values, ...this.#parse([...this.#scanner.push(this.#rest), ...this.#scanner.salvage()])];
    }
    this.#cutShort = this.#scanner?.cutShort ?? false;
    return [...values, ...this.#parse(this.#scanner?.salvage() ?? [])];
  }

  /** Why nothing could be read, where that lies in the JSON. */
  fault(): string | undefined {
    if (this.#skipped > 0) return `Line ${this.#firstSkipped} starts text that is not valid JSON`;
    return this.#cutShort ? 'It is not valid JSON, or is cut short' : undefined;
  }

  warnings(): string[] {
    const more = this.#skipped > 1 ? `, as were ${this.#skipped - 1} more` : '';
    return [
      ...(this.#skipped > 0
        ? [`${this.#file}:${this.#firstSkipped}: this line is not valid JSON, or is cut short, and was skipped${more}`]
        : []),
      ...(this.#cutShort ? [`${this.#file}: the last line is cut short. What came before the cut was read`] : []),
    ];
  }

  /** Chooses the layout by the first line. A damaged one is told by the object that starts the next. */
  #begin(): Value[] {
    const all = this.#rest;
    const text = all.trimStart();
    this.#rest = '';
    this.#line += all.slice(0, all.length - text.length).split('\n').length - 1;
    const end = text.indexOf('\n');
    const first = text.slice(0, Math.max(0, end));
    const damaged = first.length > 2 && /^\{.*[^[,\s]\s*$/s.test(first) && /^\s*\{/.test(text.slice(end));
    this.#byLine = !/^[[{]/.test(text) || damaged || parsedLoosely(first) !== undefined;
    if (!this.#byLine) this.#scanner = new Scanner(this.#line);
    return this.push(text);
  }

  #lines(text: string): Value[] {
    const pieces: Piece[] = [];
    let start = 0;
    for (let end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', start)) {
      // Trimming also takes the byte order mark of a file that was appended.
      const line = (this.#rest + text.slice(start, end)).trim();
      if (line !== '') pieces.push({ text: line, line: this.#line });
      this.#rest = '';
      this.#line++;
      start = end + 1;
    }
    this.#rest += text.slice(start);
    return this.#parse(pieces);
  }

  #parse(pieces: readonly Piece[]): Value[] {
    const values: Value[] = [];
    for (const { text, line, opens } of pieces) {
      const value = parsedLoosely(text);
      if (value !== undefined) values.push({ value, line, opens });
      else if (this.#skipped++ === 0) this.#firstSkipped = line;
    }
    return values;
  }
}
