import { oneLine } from '../../core/printable.js';

export type Environment = Readonly<Record<string, string | undefined>>;

type Options = { env: Environment; encoding: 'utf8'; maxBuffer: number; timeout: number; windowsHide: boolean };

const TIME_LIMIT_MS = 10_000;

/**
 * Runs a git command that only reads. It takes no lock, so it cannot make anyone's commit fail, and it neither runs a
 * file-system monitor nor fetches a missing object. A command that hashes files must switch filters off too.
 * Exit status 1 is git's "found nothing".
 */
export type Git = (folder: string, args: readonly string[]) => Promise<string>;

export function gitIn(env: Environment): Git {
  // A hook uses the rest of this file, and has no time to load this module.
  const { execFile } = process.getBuiltinModule('node:child_process');
  return (folder, args) =>
    new Promise((resolve, reject) => {
      execFile('git', wordsFor(folder, args), optionsFor(env, TIME_LIMIT_MS), (error, stdout, stderr) => {
        if (!error || error.code === 1) resolve(stdout);
        else reject(failure(stderr.trim() || error.message));
      });
    });
}

export function wordsFor(folder: string, args: readonly string[]): string[] {
  return ['--no-optional-locks', '--no-pager', '-c', 'core.fsmonitor=', '-C', folder, ...args];
}

export function optionsFor(given: Environment, timeoutMs: number): Options {
  const env = { ...given, GIT_ALLOW_PROTOCOL: '', GIT_NO_LAZY_FETCH: '1', GIT_TERMINAL_PROMPT: '0', LC_ALL: 'C' };
  return { env, encoding: 'utf8', maxBuffer: 2 ** 28, timeout: Math.max(1, Math.ceil(timeoutMs)), windowsHide: true };
}

export function failure(cause: string): Error {
  return new Error(`git failed: ${oneLine(cause)}`);
}
