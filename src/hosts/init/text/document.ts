import { isDeepStrictEqual } from 'node:util';
import { cut, insertAfter, insertBefore, insertFirst, lineEnd, type Splice, splice, spliced } from './layout.js';
import { Outline } from './outline.js';
import { Flaw, lineFinder, type Path, type Span, type Syntax, valueAt } from './syntax.js';

export type Edit =
  /** A new member goes after its sibling `after`, or else last. */
  | { readonly op: 'set'; readonly path: Path; readonly value: unknown; readonly after?: string }
  | { readonly op: 'prepend'; readonly path: Path; readonly words: readonly string[] }
  | { readonly op: 'rename'; readonly path: Path; readonly to: string }
  | { readonly op: 'remove'; readonly path: Path };

/** A configuration as text. An edit changes the characters that it must, and no others. */
export class Document {
  readonly text: string;
  readonly syntax: Syntax;
  /** Undefined if the text holds only blanks and comments. */
  readonly value: unknown;
  readonly spans: readonly Span[];
  readonly #outline: Outline;
  readonly #lineAt: (offset: number) => number;

  constructor(text: string, syntax: Syntax) {
    this.text = text;
    this.syntax = syntax;
    ({ value: this.value, spans: this.spans } = syntax.parse(text));
    this.#outline = new Outline(this.spans);
    this.#lineAt = lineFinder(text);
  }

  /** Throws if a key on the way is given twice, since programs differ on which one counts. */
  get(path: Path): unknown {
    for (let length = 1; length <= path.length; length++) this.#find(path.slice(0, length));
    return valueAt(this.value, path);
  }

  lineOf(path: Path): number {
    const [span] = this.#outline.at(path).all;
    if (span) return this.#lineAt(span.from);
    return path.length > 0 ? this.lineOf(path.slice(0, -1)) : 1;
  }

  /**
   * Each series is applied in order, and must keep to a part of the file that no other touches. They advance together,
   * since a parse for every edit takes minutes on a long-used `.claude.json`.
   */
  with(series: readonly (readonly Edit[])[]): Document {
    const round = series.flatMap((edits) => edits.slice(0, 1));
    return round.length === 0 ? this : this.#apply(round).with(series.map((edits) => edits.slice(1)));
  }

  /** Throws unless the new text parses to the old value with just these edits. */
  #apply(edits: readonly Edit[]): Document {
    const after = this.#reparse(
      spliced(
        this.text,
        edits.flatMap((edit) => this.#splicesOf(edit) ?? []),
      ),
    );
    const expected = edits.reduce(edited, structuredClone(this.value));
    if (after && isDeepStrictEqual(structuredClone(after.value), expected)) return after;
    throw new Flaw('stillso cannot edit this layout safely', this.lineOf(edits[0]?.path ?? []));
  }

  #reparse(text: string): Document | undefined {
    try {
      return new Document(text, this.syntax);
    } catch (error) {
      if (error instanceof Flaw) return undefined;
      throw error;
    }
  }

  #splicesOf(edit: Edit): Splice | Splice[] | undefined {
    const { text, syntax } = this;
    const span = this.#find(edit.path);
    if (!span) return edit.op === 'set' ? this.#add(edit.path, edit.value, edit.after) : undefined;
    switch (edit.op) {
      case 'set':
        return splice(span.start, span.end, syntax.literal(edit.value));
      case 'rename':
        return span.key && splice(span.key.start, span.key.end, syntax.key(edit.to));
      case 'prepend': {
        const words = edit.words.map((word) => syntax.literal(word)).join(', ');
        const [first] = this.#members(edit.path);
        return first ? insertBefore(text, first, words) : splice(span.start + 1, span.start + 1, words);
      }
      case 'remove':
        return this.#remove(span);
    }
  }

  #add(path: Path, value: unknown, after: string | undefined): Splice | undefined {
    const { text, syntax } = this;
    const name = path.at(-1);
    if (name === undefined) {
      return splice(text.length, text.length, `${/[^\r\n]$/.test(text) ? lineEnd(text) : ''}{}${lineEnd(text)}`);
    }
    const above = path.slice(0, -1);
    const last = after === undefined ? this.#members(above).at(-1) : this.#find([...above, after]);
    const dotted = last?.key ? text.slice(last.from, last.key.start) : '';
    const label = typeof name === 'string' ? dotted + syntax.key(name) + syntax.assign : '';
    const render = (unit?: string): string => label + syntax.literal(value, unit);
    if (last) return insertAfter(text, last, render, syntax.comment);
    const parent = this.#find(above);
    return parent && insertFirst(text, parent, render);
  }

  #remove(span: Span): Splice | Splice[] {
    const { text } = this;
    const above = span.path.slice(0, -1);
    const parent = this.#find(above);
    const around = parent && text.slice(parent.start + 1, span.from) + text.slice(span.end, parent.end - 1);
    if (parent && around?.trim() === '') return splice(parent.start + 1, parent.end - 1);
    const previous = this.#members(above).findLast((member) => member.end <= span.from);
    return cut(text, span, previous, this.syntax.comment);
  }

  #members(path: Path): Span[] {
    return this.#outline.at(path).all.filter((span) => span.path.length === path.length + 1);
  }

  #find(path: Path): Span | undefined {
    const [first, second] = this.#outline.at(path).own;
    if (second) throw new Flaw(`"${path.at(-1)}" is given twice`, this.#lineAt(second.from));
    return first;
  }
}

/** What an edit means, whatever the text. It changes `root`. */
function edited(root: unknown, edit: Edit): unknown {
  const name = edit.path.at(-1);
  if (name === undefined) return edit.op === 'set' ? edit.value : root;
  const parent = Object(valueAt(root, edit.path.slice(0, -1)));
  if (edit.op === 'set') parent[name] = edit.value;
  else if (edit.op === 'prepend') parent[name].unshift(...edit.words);
  else if (Array.isArray(parent)) parent.splice(Number(name), 1);
  else {
    if (edit.op === 'rename') parent[edit.to] = parent[name];
    delete parent[name];
  }
  return root;
}
