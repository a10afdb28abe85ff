// The expansions whose outcome is clear without running anything.
import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { CommandArgument, WordPart } from 'unbash';
import { type Arg, pathOf } from './words.js';

/** Where a shell is, and the variables that the line itself has set. */
export type Setting = { readonly cwd: Arg; readonly variables?: ReadonlyMap<string, Arg> };

const INHERITED = new Set(['HOME', 'STILLSO_HOME']);
const MOST_MATCHES = 50;

export function argOf(word: CommandArgument | undefined, setting: Setting): Arg {
  if (word?.type !== 'Word') return undefined;
  return withHome(word.text, word.parts ? joined(word.parts, setting, false) : word.value, setting);
}

/** Like `argOf`, and a `*` or `?` in the last name of a path gives the files that match it now. */
export function argsOf(word: CommandArgument | undefined, setting: Setting): Arg[] {
  const parts = word?.type === 'Word' ? (word.parts ?? []) : [];
  if (!word || !parts.some(({ type }) => type === 'Glob')) return [argOf(word, setting)];
  const pieces = parts.map((part) => {
    if (part.type === 'Glob') return /^[*?]$/.test(part.text) ? part.text : undefined;
    const value = valueOfPart(part, setting, false);
    return /[*?]/.test(value ?? '') ? undefined : value;
  });
  const pattern = pieces.includes(undefined) ? undefined : withHome(word.text, pieces.join(''), setting);
  const found = pattern === undefined ? [] : matchesOf(pattern, setting.cwd);
  return found.length > 0 && found.length <= MOST_MATCHES ? found : [undefined];
}

function matchesOf(pattern: string, cwd: Arg): string[] {
  const cut = pattern.lastIndexOf('/') + 1;
  const [start, name] = [pattern.slice(0, cut), pattern.slice(cut)];
  const folder = pathOf(start || '.', cwd);
  // Each further star multiplies the work of a match that fails.
  if (!folder || /[*?]/.test(start) || name.split('*').length > 4) return [];
  const source = name.replace(/[^\w*?]/g, '\\$&').replace(/[*?]/g, (wild) => (wild === '*' ? '.*' : '.'));
  const shape = new RegExp(`^${name.startsWith('.') ? '' : '(?!\\.)'}${source}$`, 's');
  try {
    return readdirSync(folder).flatMap((entry) => (shape.test(entry) ? start + entry : []));
  } catch {
    return [];
  }
}

function withHome(text: string, value: Arg, { variables }: Setting): Arg {
  if (!text.startsWith('~')) return value;
  const home = variables?.has('HOME') ? variables.get('HOME') : homedir();
  return /^~(\/|$)/.test(text) && value !== undefined && home !== undefined ? home + value.slice(1) : undefined;
}

function joined(parts: readonly WordPart[], setting: Setting, quoted: boolean): Arg {
  const values = parts.map((part) => valueOfPart(part, setting, quoted));
  return values.includes(undefined) ? undefined : values.join('');
}

function valueOfPart(part: WordPart, setting: Setting, quoted: boolean): Arg {
  if (part.type === 'Literal' || part.type === 'SingleQuoted' || part.type === 'AnsiCQuoted') return part.value;
  if (part.type === 'DoubleQuoted') return joined(part.parts, setting, true);
  const { cwd, variables } = setting;
  const name = /^\$\{?(\w+)\}?$/.exec(part.text)?.[1] ?? '';
  if (name === 'PWD' || part.text === '$(pwd)') return cwd;
  if (part.text === '$(git rev-parse --show-toplevel)') return cwd && topOf(cwd);
  if (!variables?.has(name)) return INHERITED.has(name) ? process.env[name] : undefined;
  const value = variables.get(name);
  // Without quotes, the shell would split it or take it for a pattern.
  return quoted || /^[^\s*?[]+$/.test(value ?? '') ? value : undefined;
}

function topOf(folder: string): Arg {
  if (existsSync(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? undefined : topOf(dirname(folder));
}
