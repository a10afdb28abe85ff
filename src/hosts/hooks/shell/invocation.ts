import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import type { Doing } from '../../../core/resources/file/author.js';
import type { Opaque, Step, Wipe } from '../steps.js';
import { unwrapped } from './program.js';
import { type Arg, pathsOf } from './words.js';

/** One program of a command line, with its words expanded. */
export type Invocation = {
  /** The program as it was typed, and its last name. */
  readonly word: string;
  readonly program: string;
  readonly args: readonly Arg[];
  readonly cwd: Arg;
  /** The files whose text comes in on its standard input, or through a substitution. */
  readonly input: readonly string[];
  /** The files that `find` names on its standard input. */
  readonly found?: readonly Wipe[] | undefined;
  /** It is sure to run if the line succeeds, with the host's own environment. */
  readonly plain: boolean;
  /** Where its last word ends in the line, unless it is nested in another. */
  readonly end?: number | undefined;
  /** Its unknown words have been filled in, to see what it would run. */
  readonly isTrial?: boolean;
  /** Translates a program that it starts. */
  readonly translate: Translate;
  /** The files that are run by a script that it runs. */
  readonly runsIn: (text: string, cwd: Arg) => Step[];
};

export type Words = Pick<Invocation, 'word' | 'program' | 'args'>;

export type Translate = (call: Invocation) => Step[];

/** The program that `call` starts with these words. */
export function withWords(call: Invocation, words: readonly Arg[]): Invocation {
  const [word = '', ...args] = unwrapped(words);
  return { ...call, word, program: basename(word), args, plain: false, end: undefined };
}

/** Only an argument that names something on the disk is kept, since another may be a password. */
export function doing(does: Doing, { program, args, cwd }: Pick<Invocation, 'program' | 'args' | 'cwd'>): Opaque {
  const named = pathsOf(
    args.map((arg) => arg?.replace(/^--[\w-]+=|\/\.\.\.$/g, '')),
    cwd,
  );
  return { kind: 'opaque', program, does, folder: cwd, paths: named.filter((path) => existsSync(path)) };
}
