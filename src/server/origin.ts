import type { IncomingMessage } from 'node:http';
import { isIPv6 } from 'node:net';
import { quote } from '../coordination/names.js';
import { Problem } from '../coordination/problem.js';
import type { Services } from './env.js';

const LOOPBACK = ['localhost', '127.0.0.1', '[::1]'];
const AUTHORITY = /^(\[[\da-f:.]+\]|[\w.-]+)(:\d{1,5})?$/;

/** An address or name as it is written in a URL. */
export function hostnameOf(host: string): string {
  const address = host.replace(/^::ffff:(?=\d+\.)/, '').toLowerCase();
  return isIPv6(address) ? `[${address}]` : address;
}

export function isLoopback(host: string): boolean {
  const name = hostnameOf(host);
  return LOOPBACK.includes(name) || /^127(\.\d{1,3}){3}$/.test(name);
}

/** Makes a check that throws for what a page on another site could make a browser send, also after rebinding its name to this machine. */
export function originCheck({ gate, host: bound }: Services): (incoming: IncomingMessage) => void {
  const { hosts = [], origins = [] } = gate.config.serve ?? {};
  const names = new Set([...LOOPBACK, ...[bound, ...hosts].map(hostnameOf)]);
  const listed = new Set(origins.map((origin) => new URL(origin).origin));
  return ({ headers, socket }) => {
    const host = headers.host?.toLowerCase() ?? '';
    const [, name = '', port = ''] = AUTHORITY.exec(host) ?? [];
    if (name === '' || (!names.has(name) && name !== hostnameOf(socket.localAddress ?? ''))) {
      throw new Problem('forbidden', `the Host ${quote(host)} is not this server's. Add it to serve.hosts`, 'Host');
    }
    const origin = headers.origin?.toLowerCase();
    if (origin === undefined || listed.has(origin)) return;
    const aliases = LOOPBACK.includes(name) ? LOOPBACK : [name];
    if (aliases.some((alias) => origin === `http://${alias}${port}` || origin === `https://${alias}${port}`)) {
      return;
    }
    throw new Problem('forbidden', `the Origin ${quote(origin)} is foreign. Add it to serve.origins`, 'Origin');
  };
}
