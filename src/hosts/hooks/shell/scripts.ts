// The command lines inside a file that is run. Each is empty if there is none, or the file is too long.
import { basename, dirname } from 'node:path';
import { bytesOf } from '../../../profiles/files/digests.js';
import { statOf } from '../../../profiles/files/disk.js';
import type { Arg } from './words.js';

const LONGEST = 50_000;
/** `$(dirname "$0")`, also inside `$(cd ... && pwd)`. */
const OWN_FOLDER = /\$\((?:cd [^\n()]*\$\()?dirname [^\n()]*(?:\$0|BASH_SOURCE)[^\n()]*\)(?:[^\n()]*&& pwd[ P-]*\))?/g;

export function shellScript(path: string): string {
  const text = /^[^.]*$|sh$/.test(basename(path)) ? textOf(path) : '';
  return path.endsWith('.sh') || /^#!.*sh\b/.test(text) ? text.replace(OWN_FOLDER, () => dirname(path)) : '';
}

export function packageScript(path: Arg, name: string): string {
  try {
    const { scripts } = JSON.parse(textOf(path));
    return [`pre${name}`, name, `post${name}`].flatMap((key) => scripts[key] ?? []).join('\n');
  } catch {
    return '';
  }
}

/** Those of a Makefile's or a justfile's targets, and of the ones that they depend on. */
export function recipes(path: Arg, targets: readonly Arg[]): string[] {
  const rules = [...textOf(path).matchAll(/^([\w.-]+)(?: [^:=\n]*)?:(?!=)(.*)((?:\n[ \t].*)*)/gm)];
  const [wanted, found] = [new Set(targets), [] as string[]];
  for (const target of wanted)
    for (const [, , needs = '', recipe = ''] of rules.filter(([, name]) => name === target)) {
      for (const name of needs.split(' ')) wanted.add(name);
      found.push(recipe.replace(/^[ \t]+[@-]*/gm, ''));
    }
  return found;
}

function textOf(path = ''): string {
  const stats = statOf(path);
  const bytes = stats?.isFile() && stats.size <= LONGEST ? bytesOf(path) : undefined;
  return new TextDecoder().decode(bytes).replaceAll('\r', '');
}
