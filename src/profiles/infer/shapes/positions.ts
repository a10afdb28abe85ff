// Places that a write gives by number: indexes, ranges of lines, and paths into a JSON document.
import type { Tool } from '../../../core/call.js';
import { isList, isObject, type Json, type JsonObject, own } from '../../../core/json.js';
import { termOf } from '../../../core/lexicon/terms.js';
import { memoised, words } from '../../../core/lexicon/words.js';
import type { Span } from '../../../core/resources/text/hunks.js';
import { membersOf, scalarsOf } from '../../../core/values.js';
import { property } from '../schema.js';
import { rowsInJson } from './grid.js';

export const isPosition = memoised((name): boolean =>
  /\b(?:positions?|pos|index|indexes|indices|idx|rows?(?: numbers?| no)?)$|^range (?:start|end)$|^insert (?:before|after|at)$|^row (?:start|end)$/.test(
    words(name).join(' '),
  ),
);

export const isLineNumber = memoised((name): boolean =>
  /^(?:(?:start|end|from|to|first|last|insert|at|after|before) )?lines?(?: (?:start|end|from|to|numbers?|no|range))?$/.test(
    words(name).join(' '),
  ),
);

const isLength = memoised((name): boolean => /\b(?:length|len|count|size|num|limit)\b|^n$/.test(words(name).join(' ')));

const MOST = 1000;

/** The places in a list that a write reaches, counted from 0. Where it may count from 1, each has two candidates. */
export function positionsOf(args: JsonObject, tool?: Tool): number[] {
  const given = membersWithin(args).filter(([name, value]) => isPosition(name) && integersIn(value).length > 0);
  const carried = Object.entries(args).flatMap(([name, value]) =>
    isList(value) && !isPosition(name) ? [value.length] : [],
  );
  const length = Math.min(MOST, Math.max(1, ...numbersNamed(args, isLength), ...carried));
  const places = given.flatMap(([name, value]) => {
    const told = `${property(tool?.inputSchema, name)?.description ?? ''} ${tool?.description ?? ''}`;
    const stated = /\b(?:(0|zero)|1|one)[- ](?:based|indexed)|start(?:s|ing)? (?:at|from) (?:(0)|1)\b/i.exec(told);
    const bases = stated ? [stated[1] || stated[2] ? 0 : 1] : /ind|idx|range|insert/i.test(name) ? [0] : [0, 1];
    return integersIn(value).flatMap((start) => (start < 0 ? [start] : bases.map((base) => Math.max(0, start - base))));
  });
  const ends = given.some(([name]) => /end/i.test(name)) ? [Math.min(...places), Math.max(...places)] : undefined;
  const stretch = (start: number, count: number): number[] =>
    Array.from({ length: Math.min(MOST, count) }, (_, i) => start + i);
  return [
    ...new Set(
      ends
        ? stretch(ends[0] ?? 0, (ends[1] ?? 0) - (ends[0] ?? 0) + 1)
        : places.flatMap((start) => stretch(start, start < 0 ? 1 : length)),
    ),
  ];
}

/** The lines of a result that a write's line numbers may mean. They may count from 0 or 1, and under a heading. */
export function spanOf(write: JsonObject, read: JsonObject, text: string): Span | undefined {
  const numbers = numbersNamed(write, isLineNumber);
  if (numbers.length === 0) return undefined;
  const [first, last] = [Math.min(...numbers), Math.max(...numbers)];
  const lines = text.split('\n');
  const [from, to] = [first, last].map((number) => lines.findIndex((line) => numberOf(line) === number)) as [
    number,
    number,
  ];
  if (from >= 0 && to >= from) return { from, to: to + 1 };
  const skipped = Math.max(
    0,
    Math.min(...numbersNamed(read, (name) => isLineNumber(name) || name === 'offset'), first),
  );
  const offset = Object.keys(read).some((name) => /start|from|offset/i.test(name)) ? skipped : 0;
  const heading = lines.slice(0, 4).indexOf('') + 1;
  return { from: Math.max(0, first - offset - 1), to: last - offset + 1 + heading };
}

/** The members at some places, by place. In a text they start at the lines that have those numbers. */
export function membersAt(
  list: Json,
  positions: readonly number[],
  numbers: readonly number[],
): JsonObject | undefined {
  if (typeof list === 'string') {
    const members = numberedIn(list);
    return members.size > 0
      ? Object.fromEntries(numbers.map((number) => [number, members.get(number) ?? '']))
      : undefined;
  }
  const lists = isList(list) ? [list] : isObject(list) ? Object.values(list).filter(isList) : [];
  const members = (lists[0]?.length === 1 && isObject(lists[0][0]) && rowsInJson(lists[0][0].values)) || lists[0];
  if (!members || lists.length > 1) return undefined;
  const index = Object.keys(isObject(members[0]) ? members[0] : {}).find(isNumbering);
  if (index === undefined) return Object.fromEntries(positions.map((place) => [place, members.at(place) ?? null]));
  const at = (number: number): Json => members.find((each) => isObject(each) && Number(each[index]) === number) ?? null;
  return Object.fromEntries(numbers.map((number) => [number, at(number)]));
}

/** A member runs on to the next number, as a cell's source does. The last ends before a footer, such as a total. */
function numberedIn(text: string): Map<number, string> {
  const lines = text.split('\n');
  const starts = lines.flatMap((line, i) => (numberOf(line) === undefined ? [] : i));
  const members = new Map<number, string>();
  for (const [nth, start] of starts.entries()) {
    const [number = 0, all] = [
      numberOf(lines[start] ?? ''),
      lines
        .slice(start, starts[nth + 1])
        .join('\n')
        .trim(),
    ];
    const [head = '', next = ''] = all.split('\n', 2);
    const last =
      next.trim() === '' ? head : (all.split(/\n(?=\W{0,8}(?:total\b(?! ?=)|showing|\d+ ))/i)[0] ?? '').trim();
    const member = nth === starts.length - 1 ? last : all;
    members.set(number, members.has(number) ? `${members.get(number)}\n${member}` : member);
  }
  return members;
}

/** The numbers that a write gives as positions, as it gives them. */
export function numbersOf(args: JsonObject): number[] {
  return numbersNamed(args, isPosition);
}

/** The numbers of all the lines that a write reaches. */
export function lineNumbersOf(args: JsonObject): number[] {
  const numbers = numbersNamed(args, isLineNumber);
  const [first, last] = [Math.min(...numbers), Math.max(...numbers)];
  return Array.from({ length: Math.max(0, Math.min(MOST, last - first + 1)) }, (_, i) => first + i);
}

/** Whether a result lists lines as records with their numbers, as a search in a file does. */
export function listsLines(value: Json): boolean {
  return (isObject(value) ? Object.values(value) : [value]).some(
    (list) => isList(list) && isObject(list[0]) && Object.keys(list[0]).some(isLineNumber),
  );
}

function isNumbering(name: string): boolean {
  return isPosition(name) || isLineNumber(name);
}

/** `3. Buy milk`, `Row 3: …`, `[3] …`, `- [ ] #3 …`, or a 3 before a tab or a bar. */
function numberOf(line: string): number | undefined {
  const found =
    /^(?:#{2,6} |[\s|*=-]{0,12})(?:\[[ x]\] )?(?:[A-Za-z]{1,12} +|[#[])?(\d{1,7})(?:[.):\]→\t]| +\|| {2}|(?<=#\d{1,7}) )/.exec(
      line,
    );
  return found ? Number(found[1]) : undefined;
}

/** The steps of the JSON paths or pointers that a write gives: `$.items[2].qty`, or `/items/2/qty`. */
export function pointersOf(args: JsonObject): string[][] {
  const holders = [args, ...Object.values(args).flatMap((value) => (isList(value) ? value.filter(isObject) : []))];
  return holders.flatMap((holder) =>
    Object.entries(holder).flatMap(([name, value]) => {
      if (typeof value !== 'string' || !/path|pointer/i.test(name)) return [];
      const isPointer = value.startsWith('/') && (holder.op !== undefined || /pointer|json/i.test(name));
      const steps = isPointer ? value.split('/') : /^\$[.[]/.test(value) ? value.slice(1).split(/[.[\]'"]+/) : [];
      return steps.length > 0 ? [steps.filter((step) => step !== '')] : [];
    }),
  );
}

/** `set_config {key, value}` sets one member of what `get_config` showed. */
export function keyOfSettings({ key, name = key, value }: JsonObject, shown: Json): string[][] {
  const isKey = typeof name === 'string' && (key === undefined || name === key) && value !== undefined;
  return isKey && isObject(shown) ? [Object.hasOwn(shown, name) ? [name] : name.split('.')] : [];
}

/** `hset {name, key, value}` sets one field of a hash, which is a map of plain values that does not hold its own name. */
export function fieldOfHash({ name, key, field = key, value }: JsonObject, shown: Json): string[][] {
  const values = isObject(shown) ? Object.values(shown) : [null];
  const isHash = values.every((each) => typeof each === 'string' && each !== name && !each.includes(`${field}`));
  return name !== undefined && value !== undefined && typeof field === 'string' && isHash ? [[field]] : [];
}

/** What a path leads to. Inside a list it is the whole member, since its index means that member and no other. */
export function valueAtPointer(value: Json | undefined, [step, ...rest]: readonly string[]): Json {
  if (step === undefined || value === undefined) return value ?? null;
  if (isList(value)) return step === '-' ? null : /^-?\d+$/.test(step) ? (value.at(Number(step)) ?? null) : value;
  return isObject(value) && /^[^*?]+$/.test(step) ? valueAtPointer(own(value, step), rest) : value;
}

/** A batch of edits has its numbers in a list. */
function membersWithin(args: JsonObject): (readonly [string, Json])[] {
  const edits = Object.entries(args).flatMap(([name, value]) =>
    isList(value) && /edit|change|op(?:s|erations)|update|request|patch/i.test(name) ? value.filter(isObject) : [],
  );
  return [args, ...edits].flatMap((each) => membersOf(each));
}

function numbersNamed(args: JsonObject, named: (name: string) => boolean): number[] {
  return membersWithin(args)
    .flatMap(([name, value]) => (named(name) ? integersIn(value) : []))
    .slice(0, MOST);
}

function integersIn(value: Json): number[] {
  return scalarsOf(value)
    .map((each) => Number(termOf(each)))
    .filter(Number.isInteger);
}
