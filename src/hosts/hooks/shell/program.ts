// Which program a command starts, and with which words.
import { basename } from 'node:path';
import type { Command, CommandArgument } from 'unbash';
import { argsOf, type Setting } from './expand.js';
import type { Words } from './invocation.js';
import type { Arg } from './words.js';

/** They run the program that follows their options. Each is given with those of its options that take a value. */
const WRAPPERS = new Map(
  Object.entries({
    builtin: [],
    command: [],
    doas: ['-u'],
    env: ['-u', '--unset'],
    exec: ['-a'],
    nohup: [],
    setsid: [],
    sudo: ['-u', '--user', '-g', '--group', '-p'],
    time: ['-f', '-o'],
    timeout: ['-k', '--kill-after', '-s', '--signal'],
  }),
);
/** With one of these, a wrapper runs the program elsewhere or in another way, or only describes it. */
const DIVERTS = /^(?:command -[vV]|env -[CS]|sudo -[DRile]|\w+ --(?:chdir|chroot|login|split-string))/;
const SETTING_OR_DURATION = /^(?:\w+=|[\d.]+[smhd]?$)/;
const SHELLS = new Set(['sh', 'bash', 'dash', 'zsh']);
const CURRENT_BRANCH = /^"?\$\(git (?:branch --show-current|rev-parse --abbrev-ref HEAD)\)"?$/;

export function wordsOf(node: Command, setting: Setting): Words | undefined {
  const pushes = node.name?.text === 'git' && node.args.some((word) => 'text' in word && word.text === 'push');
  const isBranch = (word: CommandArgument | undefined): boolean =>
    pushes && word?.type === 'Word' && CURRENT_BRANCH.test(word.text);
  // In `env PATH=$PATH x`, the value does not matter.
  const settingIn = (word: CommandArgument | undefined): Arg =>
    WRAPPERS.has(node.name?.text ?? '') && word && 'text' in word ? /^\w+=/.exec(word.text)?.[0] : undefined;
  const words = [node.name, ...node.args].flatMap((word) =>
    isBranch(word) ? 'HEAD' : argsOf(word, setting).map((arg) => arg ?? settingIn(word)),
  );
  const [program, ...args] = unwrapped(words);
  return program ? { word: program, program: basename(program), args } : undefined;
}

export function unwrapped(words: readonly Arg[]): readonly Arg[] {
  let at = 0;
  for (;;) {
    const [start, wrapper = ''] = [at, words[at]];
    const valued: readonly string[] | undefined = WRAPPERS.get(basename(wrapper));
    if (!valued) return words.slice(at);
    for (
      let word = words[++at] ?? '';
      word.startsWith('-') || SETTING_OR_DURATION.test(word);
      word = words[++at] ?? ''
    ) {
      if (DIVERTS.test(`${basename(wrapper)} ${word}`)) return words.slice(start);
      if (valued.includes(word)) at++;
    }
  }
}

/** The command line that `sh -c` or `eval` is given, if it is spelled out. Other options may precede `-c`. */
export function scriptIn({ program, args }: Words): Arg {
  if (program === 'eval') return args.includes(undefined) ? undefined : args.join(' ');
  if (!SHELLS.has(program)) return undefined;
  const at = args.findIndex((arg, i) => !arg?.startsWith('-') && !/^-[a-z]*o$/.test(args[i - 1] ?? ''));
  return /^-[a-z]*c$/.test(args[at - 1] ?? '') ? args[at] : undefined;
}

export function movesGit({ prefix, args }: Command): boolean {
  return [...prefix, ...args].some((part) => 'text' in part && /^GIT_(DIR|WORK_TREE|INDEX_FILE)=/.test(part.text));
}
