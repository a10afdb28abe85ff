// A model that calls its tools from a script sees only what the script prints. So a script's look at something
// that someone has changed counts only once the transcript shows that it was printed.
import { existsSync, readFileSync, statSync } from 'node:fs';
import type { Json } from '../../core/json.js';
import type { Shown } from '../../core/resources/model.js';
import { remember } from '../../engine/memory.js';
import type { HostCall, HostTools } from '../../gate/host-tools.js';
import { stamp } from '../../platform/clock.js';
import { sha256 } from '../../platform/digest.js';
import { findHookState, putHookState, takeHookState } from '../../store/hook-state.js';
import { type Store, StoreError } from '../../store/store.js';
import type { HookContext } from './context.js';
import { type HookEvent, objectIn } from './dialect.js';
import { placeOf } from './place.js';
import { HostProfile } from './profile.js';
import type { FileRead, Search, Step } from './steps.js';
import { touchesOf } from './touches.js';
import { wouldClear } from './would-clear.js';

/** What a command showed, with the digests of the first words of its output. */
type Look = { readonly shown: readonly Shown[]; readonly words: readonly string[] };

/** `from` is the length that the transcript had at the first of them. */
type Waiting = {
  readonly reads: readonly (FileRead | Search)[];
  readonly looks?: readonly Look[];
  readonly from: number;
};

type Reader = {
  readonly gate: HostTools;
  readonly store: Store;
  readonly agent: Pick<HostCall, 'hint' | 'parentHint' | 'client'>;
  readonly context: HookContext;
};

const MOST_WAITING = 200;
/** A host cuts the middle out of a long output. */
const MOST_WORDS = 40;

export function deferrer({ transcript, inScript }: HookEvent, store: Store, agent: string): HookContext['oncePrinted'] {
  if (!inScript || !transcript || !existsSync(transcript)) return undefined;
  return async (shown, output) => {
    const words = wordsOf(output).slice(0, MOST_WORDS).map(markOf);
    const at = stamp();
    if (shown.length > 0)
      await defer(store, agent, transcript, { looks: [{ shown: shown.map((it) => ({ ...it, at })), words }] });
  };
}

function wordsOf(text: string): string[] {
  return [...new Set(text.match(/\w+/g))];
}

function markOf(word: string): string {
  return sha256(word).slice(0, 4);
}

function defer(
  store: Store,
  agent: string,
  transcript: string,
  { reads = [], looks = [] }: Partial<Waiting>,
): Promise<void> {
  const from = statSync(transcript).size;
  return store.transaction(async (sql) => {
    const earlier = (await findHookState(sql, keyOf(agent))) as Waiting | undefined;
    const waiting: Waiting = {
      from: earlier?.from ?? from,
      reads: [...(earlier?.reads ?? []), ...reads].slice(-MOST_WAITING),
      looks: [...(earlier?.looks ?? []), ...looks].slice(-MOST_WAITING),
    };
    await putHookState(sql, keyOf(agent), waiting as Json);
  });
}

/** The steps of a call, less the reads that must wait. Those of earlier scripts are taken in first. */
export async function withoutUnprinted(
  steps: readonly Step[],
  event: HookEvent,
  reader: Reader,
): Promise<readonly Step[]> {
  const { phase, transcript, inScript } = event;
  if (phase !== 'before' || !transcript || !existsSync(transcript)) return steps;
  try {
    await takeInPrinted(reader, transcript);
    return inScript ? await deferReads(steps, reader, transcript) : steps;
  } catch (error) {
    // It fails the call too, which decides what follows from that.
    if (error instanceof StoreError) return steps;
    throw error;
  }
}

async function deferReads(steps: readonly Step[], reader: Reader, transcript: string): Promise<readonly Step[]> {
  await reader.gate.inherit(reader.agent);
  const knowledge = reader.gate.knowledgeOf(reader.agent.hint);
  const reads: (FileRead | Search)[] = [];
  for (const step of steps) {
    // The words of a search that name no file are its pattern, which is not stored.
    if (step.kind === 'search') reads.push({ ...step, files: step.files.filter(existsSync) });
    if (step.kind === 'read' && (await wouldClear(await placeOf(step.path, reader.context.dialect), knowledge)))
      reads.push(step);
  }
  if (reads.length === 0) return steps;
  await defer(reader.store, reader.agent.hint, transcript, { reads });
  return steps
    .filter((step) => !reads.some((read) => read === step))
    .map((step) => (step.kind === 'search' ? { ...step, unprinted: true } : step));
}

async function takeInPrinted(reader: Reader, transcript: string): Promise<void> {
  const { gate, store, agent, context } = reader;
  const waiting = (await store.read((sql) => findHookState(sql, keyOf(agent.hint)))) as Waiting | undefined;
  if (!waiting) return;
  const records = readFileSync(transcript).toString('utf8', waiting.from).split('\n').map(objectIn);
  const output = context.dialect.printedIn?.(records);
  if (output === undefined) return;
  await store.transaction((sql) => takeHookState(sql, keyOf(agent.hint)));
  const printed = new Set(waiting.looks?.length ? wordsOf(output).map(markOf) : []);
  const knowledge = gate.knowledgeOf(agent.hint);
  // What the agent has learned since is newer, and stays.
  for (const { shown } of waiting.looks?.filter(({ words }) => words.every((word) => printed.has(word))) ?? [])
    for (const each of shown) await remember(each, { tool: 'exec', args: {} }, { knowledge, at: 0 });
  if (waiting.reads.length === 0) return;
  const read: HostCall = {
    ...agent,
    id: () => 'printed',
    call: { tool: 'exec', args: {} },
    profile: new HostProfile(waiting.reads, { ...context, callId: 'printed' }).checker,
    touches: touchesOf([]),
    couldDestroy: async () => false,
  };
  await gate.after(read, { isError: false, output });
}

function keyOf(agent: string): string {
  return `reads ${agent}`;
}
