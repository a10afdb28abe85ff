// Audit records are ledger events. Each holds the digest of the one before, so that an edit or a gap shows.
import type { Detail, Entry } from '../core/entry.js';
import type { JsonObject } from '../core/json.js';
import type { Code } from '../core/verdict.js';
import { digestOf } from '../platform/digest.js';
import { appendEntry, readEntries } from '../store/ledger.js';
import { storable } from '../store/storable.js';
import type { Sql } from '../store/store.js';
import type { AuditReport } from './views.js';
import { type Errand, look, requireOperator, type Work } from './work.js';

type AuditEvent = {
  readonly event: string;
  readonly space: string;
  /** The name of the space or agent, or the id of the task. */
  readonly subject: string;
  readonly reason: string;
  /** Ids, generations and capabilities. Never a token, nor what a task says. */
  readonly facts?: JsonObject;
  readonly refused?: Code;
};

type Head = { readonly number: number; readonly digest: string };
type Link = { readonly number: number; readonly previous: string };
type Linked = Detail & { readonly facts?: JsonObject | undefined; readonly link?: Link };

const BATCH = 1000;

export async function record({ sql, credential }: Pick<Work, 'sql' | 'credential'>, audit: AuditEvent): Promise<void> {
  const { event, reason, facts, refused } = audit;
  const head = await headOf(sql);
  const number = head.number + 1;
  const detail: Linked = { event, reason, facts, link: { number, previous: head.digest } };
  const entry: Entry = {
    at: sql.now,
    kind: 'event',
    server: storable(`space:${audit.space}`),
    scope: storable(credential),
    tool: storable(audit.subject),
    outcome: refused ? 'refused' : 'allowed',
    code: refused,
    detail,
  };
  await appendEntry(sql, entry);
  await sql.run('UPDATE audit_head SET number = ?, digest = ?, at = ?', number, digestOfEntry(entry), sql.now);
}

/** Walks the records that the ledger still keeps, up to the one that was newest when it began. */
export async function verifyAudit(errand: Errand): Promise<AuditReport> {
  const head = await look(errand, (work) => {
    requireOperator(work, 'verify the audit records');
    return headOf(work.sql);
  });
  let last: Head | undefined;
  let records = 0;
  const broken = (brokenAt: number): AuditReport => ({ intact: false, records, head: head.digest, brokenAt });
  for await (const entry of events(errand)) {
    const { link }: Linked = entry.detail;
    if (!link || link.number > head.number) continue;
    if (last && (link.number !== last.number + 1 || link.previous !== last.digest)) return broken(last.number + 1);
    last = { number: link.number, digest: digestOfEntry(entry) };
    records++;
  }
  const allPastKeeping = !last && head.at < Date.now() - errand.limits.ledgerMs;
  return allPastKeeping || last?.digest === head.digest
    ? { intact: true, records, head: head.digest }
    : broken(head.number);
}

async function* events({ store }: Errand): AsyncGenerator<Entry> {
  for (let after: number | undefined = 0; after !== undefined; await new Promise(setImmediate)) {
    const query = { after, kind: 'event', limit: BATCH } as const;
    const entries: (Entry & { id: number })[] = await store.read((sql) => readEntries(sql, query));
    yield* entries;
    after = entries[BATCH - 1]?.id;
  }
}

async function headOf(sql: Sql): Promise<Head & { readonly at: number }> {
  return (await sql.get<Head & { at: number }>('SELECT * FROM audit_head')) ?? { number: 0, digest: '', at: 0 };
}

function digestOfEntry({ at, server, scope, tool, outcome, code, detail }: Entry): string {
  return digestOf({ at, server, scope, tool, outcome, code, detail });
}
