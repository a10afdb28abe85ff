import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { codeOf, InputError, messageOf } from '../../core/errors.js';

/** `named` is false for a file that was only found in a folder. */
export type Input = { readonly path: string; readonly size: number; readonly named: boolean };

export const STDIN = '-';
const CHUNK = 256 * 1024;

export async function inputsOf(paths: readonly string[]): Promise<Input[]> {
  const inputs = new Map<string, Input>();
  for (const path of paths) {
    const about = path === STDIN ? undefined : await stat(path).catch((error) => unreadable(path, error));
    const found = about?.isDirectory() ? await filesIn(path) : [{ path, size: about?.size ?? 0, named: true }];
    if (found.length === 0) throw new InputError(`${path} holds no .json, .jsonl or .ndjson file`);
    for (const input of found) {
      const key = input.path === STDIN ? STDIN : resolve(input.path);
      if (!inputs.get(key)?.named) inputs.set(key, input);
    }
  }
  return [...inputs.values()];
}

/** Links to folders are not followed, since they may form a loop. */
async function filesIn(folder: string): Promise<Input[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch((error) => unreadable(folder, error));
  const found: Input[][] = [];
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) {
      if (entry.name !== 'node_modules' && entry.name !== '.git') found.push(await filesIn(path));
    } else if (/\.(?:jsonl?|ndjson)$/i.test(entry.name)) {
      const about = await stat(path).catch(() => undefined);
      if (about?.isFile()) found.push([{ path, size: about.size, named: false }]);
    }
  }
  return found.flat();
}

function unreadable(path: string, error: unknown): never {
  throw new InputError(`cannot read ${path}: ${codeOf(error) === 'ENOENT' ? 'it does not exist' : messageOf(error)}`);
}

/** A file's text, piece by piece, from UTF-8 or UTF-16. */
export async function* textOfFile(path: string, onBytes: (count: number) => void): AsyncGenerator<string> {
  const stream: AsyncIterable<Buffer> =
    path === STDIN ? process.stdin : createReadStream(path, { highWaterMark: CHUNK });
  let head: Buffer = Buffer.alloc(0);
  let decode: ((bytes: Buffer) => string) | undefined;
  try {
    for await (const bytes of stream) {
      onBytes(bytes.length);
      if (decode) yield decode(bytes);
      else {
        head = Buffer.concat([head, bytes]);
        if (head.length < 2) continue;
        decode = decoderFor(head);
        yield decode(head);
      }
    }
  } catch (error) {
    unreadable(path, error);
  }
}

/** JSON starts with an ASCII character, so a zero byte gives UTF-16 away even without a mark. */
function decoderFor([first, second]: Buffer): (bytes: Buffer) => string {
  const little = (first === 0xff && second === 0xfe) || second === 0;
  if (little || (first === 0xfe && second === 0xff) || first === 0) {
    const wide = new TextDecoder(little ? 'utf-16le' : 'utf-16be');
    return (bytes) => wide.decode(bytes, { stream: true });
  }
  const narrow = new StringDecoder('utf8');
  return (bytes) => narrow.write(bytes);
}
