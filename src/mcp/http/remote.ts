import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Limits } from '../../config/limits.js';
import { messageOf } from '../../core/errors.js';
import { oneLine } from '../../core/printable.js';
import { warn } from '../../platform/warn.js';
import { Handshake, INITIALIZED } from '../handshake.js';
import { isModern } from '../session/era.js';
import { matchId } from '../session/requests.js';
import type { Endpoint } from '../target.js';
import type { Listener, Upstream } from '../upstream.js';
import {
  type Batch,
  compose,
  type Id,
  type Incoming,
  idOf,
  type Message,
  objectOf,
  stringOf,
} from '../wire/message.js';
import { type Cursor, isEventStream, readMessages } from './body.js';
import { encodeHeader, mirrored, ParamHeaders, SESSION_HEADER, VERSION_HEADER } from './headers.js';
import { HttpLine } from './line.js';
import { answerIn, errorOf, forgotSession, type Rejection, rejectionOf } from './rejection.js';
import { NotDelivered } from './request.js';

const EVENTS = 'text/event-stream';
const POSTING = { 'content-type': 'application/json', accept: `application/json, ${EVENTS}` };
const RETRY_MS = 1000;
const LONGEST_RETRY_MS = 30_000;
const FRUITLESS_RESUMES = 3;
/** A server should end a stream after its answer, which lets the connection be used again. */
const LINGER_MS = 1000;
const GOODBYE_MS = 1000;

/** One POST, with the requests in it that have no answer yet. */
type Errand = {
  readonly frame: Message | Batch;
  readonly modern: boolean;
  readonly open: Set<Id>;
  readonly stop: AbortController;
  /** It sets a session up again, so nobody else is to hear its answer. */
  readonly own: boolean;
  done(): void;
  timer?: NodeJS.Timeout;
  failure?: string;
};

type RemoteListener = Listener & {
  /** Whether this call may have been admitted as a write. By default any may. */
  writes?(call: Message): boolean;
};

/** A Streamable HTTP server, in whichever era each message is. */
export class Remote implements Upstream {
  readonly full = false;
  readonly #line: HttpLine;
  readonly #limits: Limits;
  readonly #params: ParamHeaders;
  readonly #errands = new Set<Errand>();
  readonly #asked = new Map<Id, Errand>();
  #listener: RemoteListener | undefined;
  #ended: ((how: string) => void) | undefined;
  #closing: Promise<void> | undefined;
  #handshake: Handshake | undefined;
  #session: Record<string, string> = {};
  #standing: AbortController | undefined;
  /** A legacy message waits for the step of the handshake that went before it. */
  #turn: Promise<void> = Promise.resolve();
  #renewing: Promise<void> | undefined;
  #forgotten = false;

  constructor(endpoint: Endpoint, limits: Limits, params = new ParamHeaders()) {
    this.#line = new HttpLine(endpoint, limits.probeMs);
    this.#limits = limits;
    this.#params = params;
  }

  /** Some notice or response has yet to reach the server. */
  get busy(): boolean {
    return [...this.#errands].some(({ open, timer }) => open.size === 0 && !timer);
  }

  listen(listener: RemoteListener): Promise<string> {
    this.#listener = listener;
    return new Promise((resolve) => {
      this.#ended = resolve;
    });
  }

  send(frame: Message | Batch): void {
    if (this.#closing) return;
    const method = frame.kind === 'message' ? frame.method : 'batch';
    if (frame.kind === 'message' && method === 'notifications/cancelled' && this.#cancel(frame)) return;
    const { errand, done } = this.#errand(frame, false);
    // A response cannot wait: the server may need it to finish the handshake.
    const turn = errand.modern || method === undefined ? Promise.resolve() : this.#turn;
    void turn.then(() => this.#run(errand));
    if (!errand.modern && (method === 'initialize' || method === INITIALIZED)) this.#turn = done;
  }

  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  async #close(): Promise<void> {
    this.#standing?.abort();
    this.#line.close();
    for (const errand of this.#errands) this.#drop(errand);
    if (this.#session[SESSION_HEADER]) {
      const goodbye = { headers: this.#session, signal: AbortSignal.timeout(GOODBYE_MS), repeatable: true };
      (await this.#line.send({ method: 'DELETE', ...goodbye }, 'quiet').catch(() => undefined))?.destroy();
    }
    this.#ended?.('was disconnected');
  }

  #errand(frame: Message | Batch, own: boolean): { errand: Errand; done: Promise<void> } {
    const members = frame.kind === 'batch' ? frame.members : [frame];
    const ids = members.flatMap(({ id, method }) => (id === undefined || method === undefined ? [] : [id]));
    const modern = members.some(({ meta }) => isModern(meta));
    const errand: Errand = { frame, modern, own, open: new Set(ids), stop: new AbortController(), done: () => {} };
    for (const id of ids) this.#asked.set(id, errand);
    this.#errands.add(errand);
    return { errand, done: new Promise((done) => Object.assign(errand, { done })) };
  }

  /** A modern request is cancelled by closing it, and then this tells that no notice is to be sent. */
  #cancel(notice: Message): boolean {
    const errand = this.#asked.get(idOf(notice.params.requestId) ?? '');
    if (errand?.modern) this.#drop(errand);
    // A late answer is worth having, but a server need never end the stream.
    else if (errand?.open.size === 1) this.#dropAfter(errand, this.#limits.lockWaitMs);
    return errand ? errand.modern : this.#handshake === undefined;
  }

  #drop(errand: Errand): void {
    for (const id of errand.open) this.#asked.delete(id);
    errand.open.clear();
    errand.stop.abort();
    errand.done();
  }

  #dropAfter(errand: Errand, ms: number): void {
    clearTimeout(errand.timer);
    errand.timer = setTimeout(() => this.#drop(errand), ms).unref();
  }

  async #run(errand: Errand): Promise<void> {
    const asks = errand.open.size > 0;
    try {
      await this.#deliver(errand);
    } catch (error) {
      errand.failure = messageOf(error);
      if (!asks && !this.#closing) warn(`a message did not reach the server: ${errand.failure}`);
      for (const id of errand.open) {
        this.#asked.delete(id);
        if (!errand.own) this.#listener?.lost(id, errand.failure, error instanceof NotDelivered);
      }
    }
    clearTimeout(errand.timer);
    this.#errands.delete(errand);
    errand.done();
  }

  async #deliver(errand: Errand): Promise<void> {
    const { frame, modern, own } = errand;
    const message = frame.kind === 'message' ? frame : undefined;
    const opens = !modern && message?.method === 'initialize';
    const inSession = !modern && !opens && !own && message?.method !== undefined;
    if (opens) this.#leaveSession();
    if (opens && !own) [this.#handshake, this.#forgotten] = [new Handshake(message.params), false];
    if (inSession && (this.#forgotten || this.#renewing)) await this.#renew();

    const session = this.#session;
    let response = await this.#post(errand);
    let rejection = await rejectionOf(response);
    if (rejection && inSession && session[SESSION_HEADER] && forgotSession(rejection)) {
      this.#forgotten ||= this.#session === session;
      await this.#renew();
      response = await this.#post(errand);
      rejection = await rejectionOf(response);
    }
    if (rejection) return this.#rejected(errand, rejection);

    const id = response.headers[SESSION_HEADER];
    if (opens && typeof id === 'string') this.#session = { [SESSION_HEADER]: id };
    if (inSession) this.#handshake?.note(message);
    if (message?.method === INITIALIZED) void this.#stand();
    if (errand.open.size > 0) return this.#follow(errand, response);
    response.resume();
  }

  #post({ frame, modern, stop, open }: Errand): Promise<IncomingMessage> {
    const headers: Record<string, string> = { ...POSTING, ...(!modern && this.#session) };
    if (modern && frame.kind === 'message') {
      Object.assign(headers, frame.id !== undefined && this.#listener?.headersOf?.(frame.id));
      for (const [name, value] of mirrored(frame, this.#params)) {
        if (value === undefined) delete headers[name];
        else headers[name] = encodeHeader(value);
      }
    }
    const repeatable = frame.kind === 'message' && frame.method !== 'tools/call';
    // A notice is accepted at once or never, and later messages may be waiting for that.
    const signal = open.size > 0 ? stop.signal : AbortSignal.timeout(this.#limits.probeMs);
    const writes = frame.kind === 'message' && !repeatable && (this.#listener?.writes?.(frame) ?? true);
    return this.#line.send(
      { method: 'POST', headers, body: frame.text, signal, repeatable },
      writes ? 'hurried' : 'waits',
    );
  }

  #rejected(errand: Errand, rejection: Rejection): void {
    const { frame, open } = errand;
    const answer = frame.kind === 'message' && open.size > 0 ? answerIn(rejection, frame, this.#limits) : undefined;
    if (!answer) throw errorOf(rejection);
    this.#receive(answer, errand);
  }

  /** Reads until every request is answered. A legacy server may end the stream early, and go on when asked to. */
  async #follow(errand: Errand, first: IncomingMessage): Promise<void> {
    const cursor: Cursor = {};
    const { signal } = errand.stop;
    await this.#read(first, cursor, errand);
    for (let fruitless = 0; errand.open.size > 0; ) {
      const before = cursor.lastEventId;
      if (errand.modern || before === undefined || fruitless === FRUITLESS_RESUMES) {
        if (isEventStream(first) || !first.complete) throw new Error('the connection ended before the answer came');
        const type = oneLine(first.headers['content-type'] ?? 'no body');
        throw new Error(`the server sent no answer, but HTTP ${first.statusCode} with ${type}`);
      }
      await sleep(Math.min(cursor.retryMs ?? RETRY_MS, LONGEST_RETRY_MS), undefined, { signal });
      const response = await this.#get(cursor, signal).catch(() => undefined);
      const resumed = response?.statusCode === 200 && isEventStream(response);
      if (resumed) await this.#read(response, cursor, errand);
      else response?.destroy();
      fruitless = cursor.lastEventId === before ? fruitless + 1 : 0;
    }
  }

  /** Keeps open the stream on which a legacy server speaks unasked, for as long as it offers one. */
  async #stand(): Promise<void> {
    this.#standing?.abort();
    this.#standing = new AbortController();
    const { signal } = this.#standing;
    const cursor: Cursor = {};
    for (let waitMs = RETRY_MS; !signal.aborted && !this.#closing; waitMs = Math.min(2 * waitMs, LONGEST_RETRY_MS)) {
      const response = await this.#get(cursor, signal).catch(() => undefined);
      const status = response?.statusCode ?? 503;
      if (response && status === 200 && isEventStream(response)) {
        await this.#read(response, cursor).catch((error) => warn(messageOf(error)));
        waitMs = Math.min(Math.max(cursor.retryMs ?? RETRY_MS, 100), LONGEST_RETRY_MS);
      } else {
        response?.destroy();
        if (status < 500 && status !== 409 && status !== 429) return;
      }
      await sleep(waitMs, undefined, { signal, ref: false }).catch(() => {});
    }
  }

  #get({ lastEventId }: Cursor, signal: AbortSignal): Promise<IncomingMessage> {
    const headers = { accept: EVENTS, ...this.#session, ...(lastEventId && { 'last-event-id': lastEventId }) };
    return this.#line.send({ method: 'GET', headers, signal, repeatable: true }, 'quiet');
  }

  #read(response: IncomingMessage, cursor: Cursor, errand?: Errand): Promise<void> {
    const receive = (incoming: Incoming): void => this.#receive(incoming, errand);
    const blocked = (): boolean => this.#listener?.blocked?.() ?? false;
    return readMessages(response, { limits: this.#limits, receive, blocked }, cursor);
  }

  #receive(incoming: Incoming, during: Errand | undefined): void {
    const [related] = during?.open ?? [];
    let own = false;
    for (const member of incoming.kind === 'batch' ? incoming.members : [incoming]) {
      const id = member.method === undefined && member.id !== undefined ? matchId(this.#asked, member.id) : undefined;
      const errand = id === undefined ? undefined : this.#asked.get(id);
      if (id === undefined || !errand) continue;
      own = errand.own;
      if (member.kind === 'message') this.#learn(errand, member);
      this.#asked.delete(id);
      errand.open.delete(id);
      if (errand.open.size > 0) continue;
      this.#dropAfter(errand, LINGER_MS);
      errand.done();
    }
    if (!own) this.#listener?.receive(incoming, related);
  }

  #learn(errand: Errand, response: Message): void {
    const method = errand.frame.kind === 'message' ? errand.frame.method : undefined;
    if (method === 'tools/list') this.#params.learn(response);
    if (method !== 'initialize' || errand.modern) return;
    const version = stringOf(objectOf(response.body.result).protocolVersion);
    if (version) this.#session = { ...this.#session, [VERSION_HEADER]: encodeHeader(version) };
    else errand.failure = `the server refused a new session: ${oneLine(response.text)}`;
  }

  #leaveSession(): void {
    this.#standing?.abort();
    this.#session = {};
  }

  /** A client on stdio cannot be told to start over, so the guard opens the new session for it. */
  async #renew(): Promise<void> {
    if (this.#forgotten) {
      this.#renewing ??= this.#reopen().finally(() => {
        this.#renewing = undefined;
      });
    }
    await this.#renewing;
  }

  async #reopen(): Promise<void> {
    const say = async (members: object): Promise<string | undefined> => {
      const { errand, done } = this.#errand(compose({ ...members }), true);
      void this.#run(errand);
      await done;
      return errand.failure;
    };
    const failure = await say({ id: randomUUID(), method: 'initialize', params: this.#handshake?.opening });
    if (failure) throw new NotDelivered(failure);
    await say({ method: INITIALIZED });
    for (const setting of this.#handshake?.settings ?? []) await say({ id: randomUUID(), ...setting });
    this.#forgotten = false;
  }
}
