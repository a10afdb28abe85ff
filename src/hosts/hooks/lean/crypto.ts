// `node:crypto` loads every cipher and all of streams, which is a tenth of a hook's time. A hook only hashes.
import { binding } from './binding.js';

type Hash = { update(data: string | Uint8Array, encoding: 'utf8'): boolean; digest(encoding: 'hex'): string };
type Native = { Hash: new (algorithm: string, length: undefined, cachedId: -1, cache: object) => Hash };

const native = binding<Native>('crypto');

export function hash(algorithm: 'sha256', data: string | Uint8Array, encoding: 'hex'): string {
  const state = native && new native.Hash(algorithm, undefined, -1, {});
  if (state?.update(data, 'utf8')) return state.digest(encoding);
  return process.getBuiltinModule('node:crypto').hash(algorithm, data, encoding);
}

export function randomUUID(): string {
  return process.getBuiltinModule('node:crypto').randomUUID();
}
