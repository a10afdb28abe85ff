import type { ArtifactRecord } from '../../core/pins/records.js';
import type { Recorded } from '../../store/ledger.js';
import type { Store } from '../../store/store.js';
import { withNames } from './names.js';
import { collect, entryAt, type Filter, newestFirst, rangeOf } from './scan.js';
import type { EntryPage, Timeline } from './views.js';

const SHOWN = {
  all: {},
  writes: { kind: 'write' },
  refused: { refused: true },
  events: { kind: 'event' },
} as const satisfies Record<string, Filter>;

export type EntryQuery = {
  readonly show: keyof typeof SHOWN;
  readonly server?: string | undefined;
  readonly after?: number | undefined;
  readonly before?: number | undefined;
  readonly limit: number;
};

const MOST_SEARCHED = 20_000;
const MOST_CHANGES = 5;
/** Processes write their entries in batches, so ids follow time only roughly. */
const DISORDER_MS = 5000;
const CAUSES: ReadonlySet<string | undefined> = new Set(['changed', 'added', 'doubled', 'anomaly']);

export async function pageOf(store: Store, { show, server, limit, ...bounds }: EntryQuery): Promise<EntryPage> {
  const whole = await rangeOf(store);
  const after = Math.max(whole.after, bounds.after ?? 0);
  const before = Math.min(whole.before, bounds.before ?? whole.before);
  const entries = await collect(newestFirst(store, { after, before }, { ...SHOWN[show], server }, limit));
  return { entries: await withNames(store, entries), head: whole.before - 1, next: entries[limit - 1]?.id ?? null };
}

export async function timelineOf(store: Store, id: number): Promise<Timeline | undefined> {
  const entry = await entryAt(store, id);
  if (!entry) return undefined;
  const held = entry.code === 'drift' || entry.code === 'anomalous';
  const found = await (held ? changeOfDefinition(store, entry) : writesBetween(store, entry));
  const [named, ...changes] = await withNames(store, [entry, ...found]);
  return named && { entry: named, changes };
}

async function changeOfDefinition(store: Store, entry: Recorded): Promise<Recorded[]> {
  const record: ArtifactRecord = entry.detail.artifact ?? {};
  const range = { ...(await rangeOf(store)), before: entry.id };
  for await (const event of newestFirst(store, range, { kind: 'event', server: entry.server }, MOST_SEARCHED)) {
    if (event.tool !== (record.name ?? entry.tool)) continue;
    return CAUSES.has(event.detail.event) ? [event] : [];
  }
  return [];
}

/** The ledger holds what a write relied on, not what it changed, so these are the likely causes and no proof. */
async function writesBetween(store: Store, entry: Recorded): Promise<Recorded[]> {
  const changed = entry.detail.premises?.filter(({ status }) => status === 'changed') ?? [];
  const seenAt = new Map(changed.map(({ resource, gapMs = 0 }) => [resource, entry.at - gapMs]));
  if (seenAt.size === 0) return [];
  const earliest = Math.min(...seenAt.values()) - DISORDER_MS;
  const range = { ...(await rangeOf(store)), before: entry.id };
  const writes: Recorded[] = [];
  for await (const write of newestFirst(store, range, { kind: 'write' }, MOST_SEARCHED)) {
    if (write.at < earliest || writes.length === MOST_CHANGES) break;
    const ran = write.outcome === 'allowed' && ['done', 'unknown', 'pending'].includes(write.status ?? '');
    const shares = write.detail.premises?.some(({ resource }) => write.at >= (seenAt.get(resource) ?? Infinity));
    if (ran && shares && write.scope !== entry.scope) writes.unshift(write);
  }
  return writes;
}
