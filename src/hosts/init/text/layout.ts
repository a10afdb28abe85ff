// Adds and removes members of a list or table in the manner of their neighbours.
import { LINE_END, type Span } from './syntax.js';

/** Writes a member, on several lines only if given the file's unit of indentation. */
export type Render = (unit?: string) => string;

/** Puts `insert` in place of a stretch of a text. */
export type Splice = { readonly start: number; readonly end: number; readonly insert: string };

export function splice(start: number, end: number, insert = ''): Splice {
  return { start, end, insert };
}

/** Every splice counts in the given text, which is copied once. */
export function spliced(text: string, splices: readonly Splice[]): string {
  let result = '';
  let at = 0;
  for (const { start, end, insert } of splices.toSorted((a, b) => a.start - b.start)) {
    result += text.slice(at, start) + insert;
    at = end;
  }
  return result + text.slice(at);
}

export function insertBefore(text: string, next: Span, member: string): Splice {
  const indent = indentBefore(text, next.from);
  return splice(next.from, next.from, `${member},${indent === undefined ? ' ' : lineEnd(text) + indent}`);
}

export function insertAfter(text: string, last: Span, render: Render, comment: string): Splice {
  const indent = indentBefore(text, last.from);
  if (indent === undefined) return splice(last.end, last.end, `, ${render()}`);
  const member = onNewLine(text, indent, render(unitOf(text)));
  // A comment stays on the line that it speaks of.
  const rest = matchAt(text, last.end, String.raw`[ \t]*(,?)(?:[ \t]*(?:${comment}))?[ \t]*(?=[\r\n]|$)`);
  if (!rest || LINE_END.test(rest[0])) return splice(last.end, last.end, `,${member}`);
  const [tail, comma] = rest;
  const joined = last.listed && !comma ? `,${tail}${member}` : `${tail}${member}${comma}`;
  return splice(last.end, last.end + tail.length, joined);
}

export function insertFirst(text: string, parent: Span, render: Render): Splice {
  const inside = parent.start + 1;
  const indent = /^[ \t]*/.exec(text.slice(lineStart(text, parent.start)))?.[0] ?? '';
  const unit = unitOf(text);
  const closing = LINE_END.test(text.slice(inside, parent.end)) ? '' : lineEnd(text) + indent;
  return splice(inside, inside, onNewLine(text, indent + unit, render(unit)) + closing);
}

/** Takes out a member with one comma, and its line if nothing else is on it. Comments beside it stay. */
export function cut(text: string, member: Span, previous: Span | undefined, comment: string): Splice[] {
  const commaAfter = (span: Span | undefined): number | undefined => {
    const blank = span?.listed ? matchAt(text, span.end, String.raw`(?:\s|${comment})*`) : null;
    const at = blank ? blank.index + blank[0].length : undefined;
    return at !== undefined && text[at] === ',' ? at : undefined;
  };
  const own = commaAfter(member);
  if (own !== undefined && /^[ \t]*$/.test(text.slice(member.end, own)))
    return [erase(text, { ...member, end: own + 1 })];
  const comma = own ?? commaAfter(previous);
  return comma === undefined ? [erase(text, member)] : [erase(text, member), splice(comma, comma + 1)];
}

export function lineEnd(text: string): string {
  return LINE_END.exec(text)?.[0] ?? '\n';
}

function erase(text: string, { from, end }: Span): Splice {
  const after = end + (matchAt(text, end, '[ \\t]*')?.[0].length ?? 0);
  if (indentBefore(text, from) !== undefined && /^[\r\n]?$/.test(text.charAt(after))) {
    const start = lineStart(text, from);
    return splice(Math.max(0, start - (text.startsWith('\r\n', start - 2) ? 2 : 1)), after);
  }
  const spaceIsBefore = after === end || /[\]}\r\n]/.test(text.charAt(after));
  return spaceIsBefore
    ? splice(/\S $/.test(text.slice(Math.max(0, from - 2), from)) ? from - 1 : from, end)
    : splice(from, after);
}

function onNewLine(text: string, indent: string, member: string): string {
  const end = lineEnd(text);
  return `\n${member}`.replaceAll('\n', () => end + indent);
}

/** The indentation before an offset, if nothing else is before it on its line. */
function indentBefore(text: string, offset: number): string | undefined {
  let start = offset;
  while (text[start - 1] === ' ' || text[start - 1] === '\t') start--;
  return start === 0 || LINE_END.test(text.charAt(start - 1)) ? text.slice(start, offset) : undefined;
}

function lineStart(text: string, offset: number): number {
  const start = text.slice(0, offset).lastIndexOf('\n') + 1;
  return start + text.slice(start, offset).lastIndexOf('\r') + 1;
}

function unitOf(text: string): string {
  return /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
}

function matchAt(text: string, offset: number, source: string): RegExpExecArray | null {
  const pattern = new RegExp(source, 'y');
  pattern.lastIndex = offset;
  return pattern.exec(text);
}
