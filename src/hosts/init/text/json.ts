import { type JSONVisitor, printParseErrorCode, visit } from 'jsonc-parser';
import { Flaw, isWords, lineAt, type Parsed, type Path, type Span, type Syntax } from './syntax.js';

/** JSON, with the comments and trailing commas that editors allow. */
export const JSONC: Syntax = {
  parse,
  comment: String.raw`//[^\r\n]*|/\*[^]*?\*/`,
  key: (name) => JSON.stringify(name),
  assign: ': ',
  literal: (value, indent) =>
    isWords(value) ? `[${value.map((word) => JSON.stringify(word)).join(', ')}]` : JSON.stringify(value, null, indent),
};

/** An object or a list that is still open. `key` is that of the member to come. */
type Open = {
  readonly span: { end: number; readonly path: Path };
  readonly value: Record<string, unknown> | unknown[];
  key: { readonly name: string; readonly start: number; readonly end: number } | undefined;
};

/** It goes from the parser's events straight to spans, since a tree between them doubles the time on a long file. */
function parse(text: string): Parsed {
  const spans: Span[] = [];
  const open: Open[] = [];
  let root: unknown;
  const add = (value: unknown, start: number, length: number, leaf = true): Open['span'] => {
    const parent = open.at(-1);
    const key = parent?.key;
    const step = key?.name ?? Number(parent?.value.length);
    if (parent) Reflect.set(parent.value, step, value);
    else root = value;
    const path = parent ? parent.span.path.concat(step) : [];
    const span = { path, from: key?.start ?? start, key, start, end: start + length, listed: true, leaf };
    spans.push(span);
    return span;
  };
  const begin = (value: Open['value'], start: number): void => {
    open.push({ span: add(value, start, 1, false), value, key: undefined });
  };
  const end = (offset: number): void => {
    const closed = open.pop();
    if (closed) closed.span.end = offset + 1;
  };
  const visitor: JSONVisitor = {
    onObjectBegin: (offset) => begin(Object.create(null), offset),
    onArrayBegin: (offset) => begin([], offset),
    onObjectEnd: end,
    onArrayEnd: end,
    onObjectProperty(name, start, length) {
      const parent = open.at(-1);
      if (parent) parent.key = { name, start, end: start + length };
    },
    onLiteralValue: (value, start, length) => void add(value, start, length),
    onError(error, offset) {
      const cause = printParseErrorCode(error).replace(/\B[A-Z]/g, ' $&');
      throw new Flaw(`not valid JSON: ${cause.toLowerCase()}`, lineAt(text, offset));
    },
  };
  visit(text, visitor, { allowTrailingComma: true, allowEmptyContent: true });
  return { value: root, spans };
}
