import { afterAll, expect, onTestFinished, test } from 'vitest';
import { query, sharedPostgres } from '../support/postgres.js';
import { scratch } from '../support/scratch.js';
import { barrier } from '../support/stand-in.js';
import { call } from './support/modern.js';
import { HITS, increment, startCounter, startReplica, survive } from './support/replicas.js';

const postgres = sharedPostgres(afterAll);

test('no increment is lost or doubled when a replica is killed and the store restarts', async (context) => {
  const cluster = await postgres.cluster(context);
  const limits = { lockLeaseMs: 2000, quarantineMs: 1000 };
  const result = await survive({ homes: [scratch(), scratch()], cluster, total: 40, clients: 16, seed: 7, limits });
  expect(result).toMatchObject({ counter: result.applied, stale: 0, twice: 0, acknowledgedButMissing: 0 });
  expect(result.outcomes.stale).toBeGreaterThan(0);
}, 600_000);

test('without the guard, the same clients lose increments', async () => {
  const counter = await startCounter();
  onTestFinished(counter.close);
  const result = await increment({ urls: [counter.url], counter, total: 16, clients: 16, seed: 7 });
  expect(result.counter).toBeLessThan(result.applied);
});

test('a replica that is paused past its lock records no intent', async (context) => {
  const [store, counter] = await Promise.all([postgres.database(context), startCounter()]);
  onTestFinished(counter.close);
  const limits = { lockLeaseMs: 1500, probeMs: 100_000 };
  const [paused, other] = await Promise.all([0, 1].map(() => startReplica(scratch(), store, counter, { limits })));
  onTestFinished(() => Promise.all([paused.stop(), other.stop()]));
  const as = (agent) => ({ meta: { 'stillso/agent': agent } });
  // Each reads on one replica and writes on the other.
  await call(other.mcp, 'get_counter', HITS, as('slow'));
  await call(paused.mcp, 'get_counter', HITS, as('quick'));

  const probe = barrier();
  counter.afterRead = probe.pass;
  const late = call(paused.mcp, 'set_counter', { ...HITS, value: 1, note: 'slow' }, as('slow'));
  await probe.reached;
  paused.child.kill('SIGSTOP');
  probe.open();
  const quick = await call(other.mcp, 'set_counter', { ...HITS, value: 1, note: 'quick' }, as('quick'));
  expect(quick.verdict).toEqual({ outcome: 'allowed', assurance: 'rechecked' });

  paused.child.kill('SIGCONT');
  expect((await late).text).toContain('its check is out of date');
  expect(counter.writes).toEqual([{ note: 'quick', stale: false }]);
  await paused.stop();
  const writes = await query(store, `SELECT scope FROM ledger WHERE kind = 'write' AND outcome = 'allowed'`);
  expect(writes).toEqual([{ scope: 'operator/agent:quick' }]);
});

test("while the store is away, a known caller's new scope may read, and not write", async (context) => {
  const [cluster, store, counter] = [
    await postgres.cluster(context),
    await postgres.database(context),
    await startCounter(),
  ];
  onTestFinished(counter.close);
  const replica = await startReplica(scratch(), store, counter, { limits: { storeWaitMs: 300 } });
  onTestFinished(() => replica.stop());
  await call(replica.mcp, 'get_counter', HITS);
  await cluster.stop();
  onTestFinished(() => cluster.start());
  const anew = { meta: { 'stillso/agent': 'new' } };
  expect(await call(replica.mcp, 'get_counter', HITS, anew)).toMatchObject({ status: 200, verdict: undefined });
  const write = await call(replica.mcp, 'set_counter', { ...HITS, value: 1, note: 'new' }, anew);
  expect([write.verdict.code, counter.writes]).toEqual(['unverified', []]);
});
