// A stream allocates 64 KiB for each read and buffers it, which is a quarter of what the guard adds to a small call.
import { fstatSync } from 'node:fs';
import { Socket, type SocketConstructorOpts } from 'node:net';
import type { Readable } from 'node:stream';

/** What `readLines` needs of its input: `data` events, its end, and a way to hold it back. */
export type Source = Pick<Readable, 'on' | 'pause' | 'resume' | 'destroyed'>;

const POSIX = process.platform !== 'win32';
// Each read is copied out before the next begins, so all pipes can share this.
const scratch = Buffer.allocUnsafeSlow(64 * 1024);

/** This process's input. */
export function standardInput(): Source {
  const input = POSIX ? fstatSync(0) : undefined;
  return input?.isFIFO() || input?.isSocket() ? unbuffered({ fd: 0 }) : process.stdin;
}

/** Takes over the output of a child that has just been spawned, and holds it back until it is resumed. */
export function outputOf(stdout: Readable): Source {
  // Node has no public way to reach a child's pipe, so the stream itself serves where this one is missing.
  const { _handle: handle } = stdout as { _handle?: { useUserBuffer?: unknown } };
  if (!POSIX || typeof handle?.useUserBuffer !== 'function') return held(stdout);
  Object.assign(stdout, { _handle: null }).destroy();
  return unbuffered({ handle }).pause();
}

function unbuffered(pipe: { readonly fd: number } | { readonly handle: object }): Socket {
  const callback = (length: number): boolean => {
    const chunk = Buffer.allocUnsafe(length);
    scratch.copy(chunk, 0, 0, length);
    socket.emit('data', chunk);
    return true;
  };
  const options = { ...pipe, readable: true, writable: false, onread: { buffer: scratch, callback } };
  const socket: Socket = new Socket(options as SocketConstructorOpts);
  return socket.on('error', ignore);
}

/** Node throws away a dead child's output unless something is listening. */
function held(stream: Readable): Source {
  return stream
    .on('error', ignore)
    .on('readable', ignore)
    .on('newListener', (event) => event === 'data' && stream.off('readable', ignore));
}

function ignore(): void {}
