import type { IncomingMessage } from 'node:http';
import { messageOf } from '../../core/errors.js';
import { version } from '../../platform/version.js';
import { Login } from '../oauth/login.js';
import type { Endpoint } from '../target.js';
import { NotDelivered, type Outgoing, send } from './request.js';

/** Whether a request waits for a login in the browser, starts one and gives up, or starts none. */
type Patience = 'waits' | 'hurried' | 'quiet';

/** Makes requests of one endpoint, with the guard's own credentials for it. */
export class HttpLine {
  readonly #endpoint: Endpoint;
  readonly #connectMs: number;
  readonly #login: Login | undefined;
  readonly #common: Record<string, string>;

  constructor(endpoint: Endpoint, connectMs: number) {
    const { url, headers } = endpoint;
    this.#endpoint = endpoint;
    this.#connectMs = connectMs;
    this.#login = headers.authorization === undefined && !url.username ? new Login(endpoint) : undefined;
    this.#common = { 'user-agent': `stillso/${version()}`, ...headers };
  }

  /**
   * Renews the token and tries again if the server asks for that: once for a 401, and twice for a wider scope. The
   * second finds that a login has withheld that scope, and says so without opening a browser.
   */
  async send(outgoing: Outgoing, patience: Patience = 'waits'): Promise<IncomingMessage> {
    const login = this.#login;
    const left: Record<number, number> = { 401: 1, 403: 2 };
    for (;;) {
      const token = login?.token;
      const response = await this.#send(outgoing, token);
      if (!login || !isChallenge(response)) return response;
      const need = {
        rejected: token,
        challenge: response.headers['www-authenticate'] ?? '',
        quiet: patience === 'quiet',
      };
      const { statusCode = 0 } = response;
      const tries = left[statusCode] ?? 0;
      if (tries === 0) {
        if (!need.quiet) await login.refusedAgain(need.challenge);
        return response;
      }
      left[statusCode] = tries - 1;
      response.destroy();
      try {
        await (patience === 'hurried' ? login.renewWithin(this.#connectMs, need) : login.renew(need));
      } catch (error) {
        throw new NotDelivered(messageOf(error));
      }
    }
  }

  close(): void {
    this.#login?.close();
  }

  #send(outgoing: Outgoing, token: string | undefined): Promise<IncomingMessage> {
    const headers = { ...this.#common, ...outgoing.headers, ...(token && { authorization: `Bearer ${token}` }) };
    return send(this.#endpoint.url, { ...outgoing, headers }, this.#connectMs);
  }
}

function isChallenge({ statusCode, headers }: IncomingMessage): boolean {
  return statusCode === 401 || (statusCode === 403 && /insufficient_scope/.test(headers['www-authenticate'] ?? ''));
}
