// Puts servers made with the official SDK on a loopback port, in both eras. Legacy clients get sessions.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import {
  createMcpHandler,
  isLegacyRequest,
  WebStandardStreamableHTTPServerTransport,
} from '@modelcontextprotocol/server';

const LOCAL = /^(?:http:\/\/)?(?:localhost|127\.0\.0\.1)(?::\d+)?$/;

/** A URL at which nothing listens any more. */
export async function vacatedUrl() {
  const { url, close } = await listenHttp(() => {});
  await close();
  return url;
}

/** `before` sees each request first, and may answer it. `legacyOnly` makes it a server of the older era. */
export async function listenHttp(makeServer, { before = () => {}, legacyOnly = false, port = 0 } = {}) {
  const sessions = new Map();
  const modern = createMcpHandler(makeServer, { legacy: 'reject' });

  async function legacy(request) {
    const id = request.headers.get('mcp-session-id');
    if (id) return sessions.get(id)?.handleRequest(request) ?? new Response('no such session', { status: 404 });
    const transport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (made) => sessions.set(made, transport),
      onsessionclosed: (ended) => sessions.delete(ended),
    });
    await makeServer({ era: 'legacy' }).connect(transport);
    return transport.handleRequest(request);
  }

  async function handle(request) {
    const { host, origin = host } = Object.fromEntries(request.headers);
    if (!LOCAL.test(host) || !LOCAL.test(origin)) return new Response('foreign', { status: 403 });
    const answered = await before(request);
    return answered ?? (legacyOnly || (await isLegacyRequest(request)) ? legacy(request) : modern.fetch(request));
  }

  const server = createServer(getRequestListener(handle, { overrideGlobalObjects: false }));
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}/mcp`,
    sessions,
    notify: modern.notify,
    close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  };
}
