// Sheets: A1 ranges in calls, and the cells that a result shows.
import { isList, isObject, type Json, type JsonObject } from '../../../core/json.js';
import { words } from '../../../core/lexicon/words.js';
import { isScalar } from '../../../core/results/shape.js';

/** Rows and columns count from 1, and both ends are inside. */
export type Range = {
  readonly sheet: string;
  readonly top: number;
  readonly left: number;
  readonly bottom: number;
  readonly right: number;
};

const A1 = /^(?:'?([^!]+?)'?!)?\$?([A-Z]{1,3})\$?(\d{1,7})?(?::\$?([A-Z]{1,3})\$?(\d{1,7})?)?$/;
const LAST_ROW = 2 ** 20;
const MOST_CELLS = 20_000;

export function isRangeName(name: string): boolean {
  return words(name).some((word) => /^(?:range|cells?|address|a1)$/.test(word));
}

/** The range that a call names. A single cell is the corner of the rows that the call carries. */
export function rangeOf(args: JsonObject): Range | undefined {
  const given = Object.entries(args).filter(([name, value]) => isRangeName(name) && typeof value === 'string');
  const [first, last = first] = given.map(([, value]) => A1.exec(String(value))).filter((found) => found !== null);
  if (!first || !last || (first[3] === undefined && first[4] === undefined)) return undefined;
  const [top, left] = [Number(first[3] ?? 1), columnOf(first[2] ?? 'A')];
  const rows = Object.values(args).find((value) => isList(value) && value.length > 0 && value.every(isList)) as
    | Json[][]
    | undefined;
  const bottom = last[4] === undefined ? Number(last[3]) : Number(last[5] ?? LAST_ROW);
  const widest = rows?.reduce((most, row) => Math.max(most, row.length), 1) ?? 1;
  const right = Math.max(columnOf(last[4] ?? last[2] ?? 'A'), left + widest - 1);
  return { sheet: first[1] ?? '', top, left, bottom: Math.max(bottom, top + (rows?.length ?? 1) - 1), right };
}

export function overlaps(a: Range, b: Range): boolean {
  const sameSheet = a.sheet === '' || b.sheet === '' || a.sheet === b.sheet;
  return sameSheet && a.top <= b.bottom && b.top <= a.bottom && a.left <= b.right && b.left <= a.right;
}

/**
 * The cells in a range, by address, with what gives them their meaning: the first cell of each row and the head of
 * each column. `B3` is Ada's `Paid`, and is another thing once the sheet is sorted. Missing if no cells can be made out.
 */
export function cellsIn(value: Json, read: Range | undefined, written: Range): JsonObject | undefined {
  const cells = cellsOf(value, read?.top ?? 1, read?.left ?? 1);
  if (!cells) return undefined;
  const [top, left] = [read?.top ?? 1, read?.left ?? 1];
  const counts = ({ row, column }: Cell): boolean => {
    const [inRows, inColumns] = [
      row >= written.top && row <= written.bottom,
      column >= written.left && column <= written.right,
    ];
    return (inRows && (inColumns || column === left)) || (inColumns && row === top && top === 1);
  };
  const kept = cells.filter((cell) => counts(cell) && cell.value !== '' && cell.value !== null).slice(0, MOST_CELLS);
  return Object.fromEntries(kept.map(({ row, column, value }) => [`${lettersOf(column)}${row}`, value]));
}

type Cell = { readonly row: number; readonly column: number; readonly value: Json };

function cellsOf(value: Json, top: number, left: number): Cell[] | undefined {
  const rows = typeof value === 'string' ? rowsInText(value) : rowsInJson(value);
  if (!rows) return typeof value === 'string' ? undefined : addressedCells(value);
  // A table may carry the sheet's own headings: letters above, and numbers at the side.
  const lettered =
    rows[0]?.length !== 1 && rows[0]?.[0] === '' && rows[0].slice(1).every((head) => /^[A-Z]{1,3}$/.test(String(head)));
  if (!lettered)
    return rows.flatMap((cells, i) => cells.map((cell, j) => ({ row: top + i, column: left + j, value: cell })));
  const [heads = [], ...body] = rows;
  return body.flatMap(([row, ...cells]) =>
    cells.map((cell, j) => ({ row: Number(row), column: columnOf(String(heads[j + 1])), value: cell })),
  );
}

/** The first list of rows, however deep it lies, as in `{ valueRanges: [{ values }] }`. */
export function rowsInJson(value: Json | undefined): readonly (readonly Json[])[] | undefined {
  if (isList(value) && value.every((row) => isList(row) && row.every(isScalar))) return value as Json[][];
  const inner = isObject(value) ? Object.values(value) : isList(value) && value.length === 1 ? value : [];
  return inner.map(rowsInJson).find((rows) => rows && rows.length > 0);
}

/** `{ B2: 9 }`, or `{ address: "B2", value: 9 }`, at any depth. */
function addressedCells(value: Json): Cell[] | undefined {
  const cells: Cell[] = [];
  const add = (address: Json | undefined, content: Json | undefined): void => {
    const [, letters, row] = /^([A-Z]{1,3})(\d{1,7})$/.exec(String(address)) ?? [];
    if (letters !== undefined) cells.push({ row: Number(row), column: columnOf(letters), value: content ?? null });
  };
  const visit = (node: Json | undefined): void => {
    if (isScalar(node)) return;
    if (isObject(node)) add(node.address ?? node.cell ?? node.ref, node.formula ?? node.value);
    for (const [key, member] of Object.entries(node as object)) {
      add(key, member);
      visit(member);
    }
  };
  visit(value);
  return cells.length > 0 ? cells : undefined;
}

/** An HTML or Markdown table, `Row 3: ['a', 'b']` lines, or lines with tabs. */
function rowsInText(text: string): string[][] | undefined {
  const html = text
    .split(/<tr\b/i)
    .slice(1)
    .map((row) =>
      row
        .split(/<t[dh]\b[^>]{0,200}>/i)
        .slice(1)
        .map((cell) => cell.split(/<\/t[dh]>/i)[0] ?? ''),
    );
  if (html.length > 0) return html;
  const rows = text.split('\n').flatMap((line) => {
    const listed = /^Row +\d+: \[(.*)\]\s*$/.exec(line)?.[1];
    if (listed !== undefined) return [listed.split(/(?<=['"\d]), /).map((cell) => cell.replace(/^['"]|['"]$/g, ''))];
    if (line.startsWith('|'))
      return /^[\s|:-]+$/.test(line) && line.includes('-')
        ? []
        : [
            line
              .trim()
              .split('|')
              .slice(1, -1)
              .map((cell) => cell.trim()),
          ];
    return line.includes('\t') ? [line.split('\t')] : [];
  });
  return rows.length > 0 ? rows : undefined;
}

function columnOf(letters: string): number {
  return [...letters].reduce((number, letter) => number * 26 + letter.charCodeAt(0) - 64, 0);
}

function lettersOf(column: number): string {
  return column < 1 ? '' : lettersOf(Math.floor((column - 1) / 26)) + String.fromCharCode(65 + ((column - 1) % 26));
}
