import type { Environment } from '../../../profiles/git/run-git.js';
import { binding } from './binding.js';

type Terms = { readonly env: Environment; readonly timeout: number; readonly maxBuffer: number };
type Ran = { readonly status: number | null; readonly error?: unknown; readonly output: readonly (Buffer | null)[] };
type Binding = { spawn(options: object): Ran };

/**
 * `spawnSync`, for what a program prints on each of `count` descriptors after stdin. It gives nothing if it fails.
 * `node:child_process` loads streams and sockets that this has no use for, which is a tenth of a hook's time.
 */
export function outputsOf(file: string, args: readonly string[], count: number, terms: Terms): string[] | undefined {
  const { env, timeout, maxBuffer } = terms;
  const stdio = ['ignore' as const, ...Array<'pipe'>(count).fill('pipe')];
  const { status, error, output } =
    binding<Binding>('spawn_sync')?.spawn({
      file,
      args: [file, ...args],
      envPairs: Object.entries(env).flatMap(([name, value]) => (value === undefined ? [] : `${name}=${value}`)),
      stdio: stdio.map((type) => ({ type, readable: false, writable: type === 'pipe' })),
      timeout,
      maxBuffer,
    }) ?? process.getBuiltinModule('node:child_process').spawnSync(file, args, { env, timeout, maxBuffer, stdio });
  return error || status !== 0 ? undefined : output.slice(1).map(String);
}
