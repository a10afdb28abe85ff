// `find` and `xargs`, which hand files to another program.
import { basename, relative } from 'node:path';
import { isWithin } from '../../../core/resources/file/author.js';
import type { Step, Wipe } from '../steps.js';
import { shapeOf } from './expand.js';
import { doing, type Invocation, type Translate, withWords } from './invocation.js';
import { type Arg, known, pathOf, pathsOf } from './words.js';

/** What `find` has come to: its path as `find` prints it, and how far below the start it lies. */
type Entry = { readonly shown: string; readonly depth: number; readonly isFile: boolean };
type Test = (entry: Entry) => boolean;

const ACTION = /^-(?:delete|exec|execdir)$/;
const XARGS_VALUED = /^-[IjnPdLsEa]$/;

export const find: Translate = (call) => {
  const at = call.args.findIndex((arg) => ACTION.test(arg ?? ''));
  if (at < 0) return [];
  const found = foundBy({ ...call, args: call.args.slice(0, at) });
  if (call.args[at] === '-delete') return found ?? [doing('unknown', call)];
  const words = call.args.slice(at + 1).filter((arg) => arg !== ';' && arg !== '+');
  return handing({ ...call, found }, words, '{}');
};

export const xargs: Translate = (call) => {
  const at = call.args.findIndex((arg, i) => !arg?.startsWith('-') && !XARGS_VALUED.test(call.args[i - 1] ?? ''));
  const mark = /-I ?(\S+)/.exec(call.args.slice(0, at).join(' '))?.[1];
  return at < 0 ? [] : handing(call, call.args.slice(at), mark);
};

export const parallel: Translate = (call) => {
  const at = call.args.indexOf(':::');
  const each = xargs({
    ...call,
    args: at < 0 ? call.args : call.args.slice(0, at),
    found: at < 0 ? call.found : pathsOf(call.args.slice(at + 1), call.cwd).map((folder) => ({ kind: 'wipe', folder })),
  });
  return [...each.filter(({ kind }) => kind === 'run'), doing('unknown', call)];
};

/** The program gets a word that may be any file, in place of the `mark` or else at the end. */
function handing(call: Invocation, words: readonly Arg[], mark: Arg): Step[] {
  if (words[0] === 'rm' && call.found) return [...call.found];
  const given = words.map((word) => (word === '{}' || (mark && word?.includes(mark)) ? undefined : word));
  // Where the file is itself the program, it is as if a shell ran it.
  const whole = given[0] ? given : ['sh', ...given];
  const inner = withWords({ ...call, input: [] }, given.includes(undefined) ? whole : [...whole, undefined]);
  return /^(?:cat|head|tail|nl)$/.test(inner.program) ? [] : call.translate(inner);
}

/** The files that `find ARGS` comes to, or `undefined` if it tests more than names and types. */
export function foundBy({ args, cwd }: Pick<Invocation, 'args' | 'cwd'>): Wipe[] | undefined {
  if (args.includes(undefined)) return undefined;
  const words = known(args);
  const cut = words.findIndex((word) => /^[-(!]/.test(word));
  const starts = cut < 0 ? words : words.slice(0, cut);
  const test = testOf(words.slice(starts.length));
  if (!test) return undefined;
  return (starts.length > 0 ? starts : ['.']).flatMap((start): Wipe[] => {
    const folder = pathOf(start, cwd);
    if (!folder) return [];
    // A folder that is picked goes with all that is in it.
    const picks = (path: string): boolean => {
      const names = isWithin(path, folder) ? relative(folder, path).split(/[\\/]/) : [];
      const above = (depth: number): string => [start.replace(/\/$/, ''), ...names.slice(0, depth)].join('/');
      return names.some((_, i) => test({ shown: above(i + 1), depth: i + 1, isFile: i === names.length - 1 }));
    };
    return [{ kind: 'wipe', folder, picks }];
  });
}

/** Reads up to a closing bracket, and takes the words that it has read out of `words`. */
function testOf(words: string[]): Test | undefined {
  const alternatives: Test[][] = [[]];
  for (let word = words.shift(); word !== undefined && word !== ')'; word = words.shift()) {
    const test = word === '-o' || word === '-or' ? undefined : oneTest(word, words);
    if (test) alternatives.at(-1)?.push(test);
    else if (word === '-o' || word === '-or') alternatives.push([]);
    else return undefined;
  }
  return (entry) => alternatives.some((tests) => tests.every((test) => test(entry)));
}

function oneTest(word: string, words: string[]): Test | undefined {
  if (word === '(') return testOf(words);
  if (word === '!' || word === '-not') {
    const test = oneTest(words.shift() ?? '', words);
    return test && ((entry) => !test(entry));
  }
  if (/^-(?:a|and|depth|print0?|xdev)$/.test(word)) return () => true;
  const value = words.shift() ?? '';
  if (word === '-type') return ({ isFile }) => value === (isFile ? 'f' : 'd');
  if (word === '-maxdepth') return ({ depth }) => depth <= Number(value);
  if (word === '-mindepth') return ({ depth }) => depth >= Number(value);
  const shape = /^-i?(?:name|path)$/.test(word) ? shapeOf(value, word[1] === 'i') : undefined;
  return shape && (({ shown }) => shape.test(word.endsWith('name') ? basename(shown) : shown));
}
