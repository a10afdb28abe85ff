import type { Json } from '../../core/json.js';
import { parseJson } from '../../core/parse-json.js';

const MAX_DEPTH = 256;

/** The value of a JSON text, or `undefined` if it has none or nests too deep. Long integers stay exact. */
export function parsed(text: string): Json | undefined {
  try {
    const value: Json = JSON.parse(text);
    // Walking the value is far quicker than searching the text for long numbers.
    return wasRounded(value, MAX_DEPTH) ? parseJson(text) : value;
  } catch {
    return undefined;
  }
}

/** The same, and takes the bare `NaN` and `Infinity` that Python writes as text. */
export function parsedLoosely(text: string): Json | undefined {
  const value = parsed(text);
  if (value !== undefined || !/NaN|Infinity/.test(text)) return value;
  let inString = false;
  return parsed(
    text.replace(/\\.|"|NaN|-?Infinity/g, (token) => {
      if (token === '"') inString = !inString;
      return inString || !/^[NI-]/.test(token) ? token : `"${token}"`;
    }),
  );
}

/** Whether a value nests within the limit. */
export function isShallow(value: Json): boolean {
  try {
    wasRounded(value, MAX_DEPTH);
    return true;
  } catch {
    return false;
  }
}

function wasRounded(value: unknown, depth: number): boolean {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  if (typeof value !== 'object' || value === null) return false;
  if (depth === 0) throw new RangeError('nested too deep');
  let rounded = false;
  for (const member of Array.isArray(value) ? value : Object.values(value)) {
    if (wasRounded(member, depth - 1)) rounded = true;
  }
  return rounded;
}
