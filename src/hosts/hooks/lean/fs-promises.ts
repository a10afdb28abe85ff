// A hook has one thing to do, so it may block. Node's own module and its threads take longer to start than the work.
import {
  closeSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  statSync,
} from 'node:fs';

type Handle = { readFile(): Promise<Buffer>; close(): Promise<void> };

export const lstat = promising(lstatSync);
export const readdir = promising(readdirSync);
export const readlink = promising(readlinkSync);
export const realpath = promising(realpathSync.native);
export const stat = promising(statSync);

export async function open(path: string, flags: number): Promise<Handle> {
  const file = openSync(path, flags);
  return { readFile: async () => readFileSync(file), close: async () => closeSync(file) };
}

function promising<Args extends unknown[], T>(call: (...args: Args) => T): (...args: Args) => Promise<T> {
  return async (...args) => call(...args);
}
