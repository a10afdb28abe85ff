import type { Entry } from '../../core/entry.js';
import { isList, isObject, type Json, type JsonObject } from '../../core/json.js';
import type { Value } from '../input/values.js';
import type { Event, Format } from '../trace.js';
import { type Envelope, messageIn, readMessage } from './messages.js';
import { objectIn, objectsIn, textIn, timeOf, toolsOf } from './parts.js';
import { Spans, spansIn } from './spans.js';

/** The keys under which a run keeps its messages, or the ledger its entries. */
const LISTS = [
  'messages',
  'traj',
  'history',
  'loglines',
  'conversation',
  'input',
  'output',
  'items',
  'entries',
  'runs',
];
/** A log or a batch file keeps each request under one of these. */
const WRAPPERS = ['request', 'body'];
const MAX_CODEX_CALLS = 256;
const CODEX_LINES = new Set(['session_meta', 'response_item', 'event_msg', 'turn_context', 'compacted']);

/** Turns the values of one file into events. Each value is recognised by its own content. */
export class Reader {
  /** Whether anything so far was part of a trace. */
  recognised = false;
  readonly spans = new Spans();
  #events: Event[] = [];
  /** A run begins with its first message, which tells its format. */
  #next: JsonObject | undefined = {};
  #session: string | undefined;
  #cwd: string | undefined;
  readonly #codexCalls: (Json | undefined)[] = [];

  read(values: readonly Value[]): Event[] {
    this.#events = [];
    for (const { value, line, opens } of values) {
      if (opens) this.#next = {};
      this.#value(value, line);
    }
    return this.#events;
  }

  #value(value: Json, line: number): void {
    if (isList(value)) this.#run({}, value, line);
    else if (isObject(value) && !this.#record(value, line)) {
      const list = value[LISTS.find((key) => isList(value[key])) ?? ''];
      const inner = WRAPPERS.map((key) => value[key]).find(isObject);
      if (isList(list)) this.#run(value, list, line);
      else if (inner) this.#value(inner, line);
      else {
        for (const span of spansIn(value)) {
          this.recognised = true;
          this.spans.add(span, line, this.#events);
        }
      }
    }
  }

  #run(about: JsonObject, list: readonly Json[], line: number): void {
    this.#next = about;
    for (const member of list) this.#value(member, line);
    this.#next = {};
  }

  #record(value: JsonObject, line: number): boolean {
    const type = textIn(value.type) ?? '';
    if (isObject(value.payload) && CODEX_LINES.has(type))
      this.#codex(type, value.payload, { line, at: timeOf(value.timestamp) });
    else if (isObject(value.message) && (type === 'user' || type === 'assistant')) this.#claude(value, line);
    else if (isEntry(value)) {
      this.#begin('ledger');
      this.#events.push({ type: 'entry', entry: value, line });
    } else {
      // Claude Code's own notes may look like a message, or hold a list, and are neither.
      const ofHost = type !== '' && (value.sessionId ?? value.leafUuid) !== undefined;
      this.recognised ||= ofHost;
      if (ofHost && (type === 'system' || (this.#session !== undefined && value.sessionId === this.#session)))
        return true;
      const message = messageIn(value);
      if (!message) return false;
      if (this.#next) this.#begin(this.#next.suite_name === undefined ? 'messages' : 'agentdojo');
      readMessage(message, { line }, this.#events);
    }
    return true;
  }

  #claude(value: JsonObject, line: number): void {
    const session = textIn(value.sessionId ?? value.session_id) ?? this.#session;
    if (session !== this.#session) this.#next ??= {};
    this.#session = session;
    this.#begin('claude-code', session);
    const agent =
      value.isSidechain === true ? (textIn(value.agentId) ?? 'sub-agent') : textIn(value.parent_tool_use_id);
    const unattended = agent !== undefined || value.isMeta === true || value.isCompactSummary === true;
    const around = { line, at: timeOf(value.timestamp), agent, cwd: textIn(value.cwd), unattended };
    const message = objectIn(value.message);
    readMessage(message.role ? message : { ...message, role: value.type }, around, this.#events);
  }

  #codex(type: string, payload: JsonObject, around: Envelope): void {
    if (type === 'session_meta') this.#next ??= {};
    this.#begin('codex', textIn(payload.id));
    if (type === 'session_meta' || type === 'turn_context') this.#cwd = textIn(payload.cwd) ?? this.#cwd;
    if (payload.type === 'mcp_tool_call_end') this.#codexEvent(payload, around);
    const message = type === 'response_item' ? messageIn(payload) : undefined;
    if (message?.type === 'function_call' && this.#codexCalls.push(message.call_id) > MAX_CODEX_CALLS)
      this.#codexCalls.shift();
    // Codex also speaks as the user, to tell the model of its surroundings, and wraps that in a tag.
    const unattended = textIn(objectsIn(payload.content)[0]?.text)?.startsWith('<');
    if (message) readMessage(message, { ...around, cwd: this.#cwd, unattended }, this.#events);
  }

  /** A call that Codex makes from a script is recorded only as an event. */
  #codexEvent({ call_id, invocation, result }: JsonObject, around: Envelope): void {
    if (this.#codexCalls.includes(call_id)) return;
    const [{ server, tool, arguments: args }, { Ok, Err }] = [objectIn(invocation), objectIn(result)];
    const item = {
      type: 'mcp_call',
      call_id,
      server_label: server,
      name: tool,
      arguments: args,
      output: Ok,
      error: Err,
    };
    readMessage(item, around, this.#events);
  }

  #begin(format: Format, id?: string): void {
    const about = this.#next;
    if (!about) return;
    this.recognised = true;
    this.#next = undefined;
    const parts = [about.suite_name, about.user_task_id, about.task_id, about.trial, about.id];
    const name = parts.filter((part) => typeof part === 'string' || typeof part === 'number').join('/');
    this.#events.push({ type: 'run', format, id: id ?? textIn(name) });
    if (about.tools) this.#events.push({ type: 'tools', tools: toolsOf(about.tools) });
  }
}

function isEntry(value: JsonObject): value is JsonObject & Entry {
  const { at, detail, outcome, scope, server, tool } = value;
  return (
    typeof at === 'number' &&
    isObject(detail) &&
    [outcome, scope, server, tool].every((name) => typeof name === 'string')
  );
}
