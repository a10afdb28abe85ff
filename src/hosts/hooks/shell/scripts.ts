// The command lines inside a file that is run. Each is empty if there is none, or the file is too long.
import { basename } from 'node:path';
import { bytesOf } from '../../../profiles/files/digests.js';
import { statOf } from '../../../profiles/files/disk.js';
import type { Arg } from './words.js';

const LONGEST = 50_000;

export function shellScript(path: string): string {
  const text = /^[^.]*$|sh$/.test(basename(path)) ? textOf(path) : '';
  return path.endsWith('.sh') || /^#!.*sh\b/.test(text) ? text : '';
}

export function packageScript(path: Arg, name: string): string {
  try {
    const { scripts } = JSON.parse(textOf(path));
    return [`pre${name}`, name, `post${name}`].flatMap((key) => scripts[key] ?? []).join('\n');
  } catch {
    return '';
  }
}

/** Those of a Makefile's or a justfile's own targets, without the ones that they depend on. */
export function recipes(path: Arg, targets: readonly Arg[]): string[] {
  return textOf(path)
    .split(/\n(?=[^\s#])/)
    .filter((rule) => targets.includes(/^[\w.-]+/.exec(rule)?.[0] ?? ''))
    .map((rule) => rule.replace(/.*/, '').replace(/^[ \t]+[@-]*/gm, ''));
}

function textOf(path = ''): string {
  const stats = statOf(path);
  const bytes = stats?.isFile() && stats.size <= LONGEST ? bytesOf(path) : undefined;
  return new TextDecoder().decode(bytes).replaceAll('\r', '');
}
