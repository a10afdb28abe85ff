import { oneLine } from '../../core/printable.js';
import { withCause } from '../http/cause.js';
import { within } from '../stdio/wait.js';
import type { Endpoint } from '../target.js';
import { Vault } from './vault.js';

export type Need = {
  /** The token that the server turned down, if one was sent. */
  readonly rejected: string | undefined;
  /** Its `WWW-Authenticate`. */
  readonly challenge: string;
  /** No browser may be opened for this. */
  readonly quiet: boolean;
};

/** After a login that came to nothing, no process opens a browser for this long. */
const PAUSE_MS = 30_000;

/** The guard's OAuth token for one server. */
export class Login {
  readonly #endpoint: Endpoint;
  readonly #vault: Vault;
  readonly #closed = new AbortController();
  #token: string | undefined;
  #inBrowser = false;

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
    this.#vault = new Vault(endpoint);
    this.#load();
  }

  get token(): string | undefined {
    return this.#token;
  }

  /** Gets another token: one that some process has got meanwhile, or by a refresh, or by a login in the browser. */
  async renew({ rejected, challenge, quiet }: Need, onBrowser?: () => void): Promise<void> {
    const vault = this.#vault;
    const { signal } = this.#closed;
    const { url, attended } = this.#endpoint;
    signal.throwIfAborted();
    await vault.locked(signal, async () => {
      if (this.#load() !== undefined && this.#token !== rejected) return;
      const { failure } = vault.read();
      const paused = failure && Math.abs(Date.now() - failure.at) < PAUSE_MS;
      let noBrowser: string | undefined;
      if (quiet || !attended) noBrowser = 'a person must log in, with `stillso login` on the machine of the guard';
      else if (paused) noBrowser = `${failure.reason}. To try again at once, run \`stillso login\``;
      const opened = (): void => {
        this.#inBrowser = true;
        onBrowser?.();
      };
      try {
        // The SDK takes longer to load than the rest of the guard.
        const { authorize } = await import('./authorize.js');
        await authorize({ endpoint: this.#endpoint, vault, challenge, noBrowser, signal, opened });
      } catch (error) {
        throw new Error(`the login to ${url.origin} failed: ${oneLine(withCause(error), 500)}`);
      } finally {
        this.#inBrowser = false;
      }
      this.#load();
    });
  }

  /** For a write, which holds locks and has been checked. It does not wait for a person, but the login goes on. */
  async renewWithin(ms: number, need: Need): Promise<void> {
    const renewed = new Promise<boolean>((resolve, reject) => {
      if (this.#inBrowser) resolve(false);
      else this.renew(need, () => resolve(false)).then(() => resolve(true), reject);
    });
    if (await within(ms, renewed)) return;
    const { origin } = this.#endpoint.url;
    throw new Error(`the call was not made, as a login to ${origin} is under way. Send it again after the login`);
  }

  /** The server turned down a token that is new. Another login would only end the same way. */
  async refusedAgain(challenge: string): Promise<void> {
    const failure = { at: Date.now(), reason: `the server refuses the tokens that it gets (${oneLine(challenge)})` };
    await this.#vault.locked(this.#closed.signal, () => this.#vault.write({ failure })).catch(() => {});
  }

  /** Gives up a login that is under way. */
  close(): void {
    this.#closed.abort();
  }

  #load(): string | undefined {
    const token = this.#vault.read().tokens?.access_token;
    this.#token = typeof token === 'string' && /^[!-~]+$/.test(token) ? token : undefined;
    return this.#token;
  }
}
