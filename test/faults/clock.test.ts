import { describe, expect, onTestFinished, test } from 'vitest';
import { eventually } from '../mcp/support/puppet.js';
import { DAY, endOf, machine, textOf } from './support/machine.js';

describe.each([
  ['forward', 2 * DAY],
  ['back', -2 * DAY],
])('when the clock jumps %s', (_, jump) => {
  test('a stale write is still stopped, a fresh one passes and no key runs twice, and so when it returns', async () => {
    const box = machine();
    const agent = await box.guard();
    await agent.read();
    await agent.write('once', 'key');
    for (const offset of [jump, 0]) {
      box.notes['note-1'] = 'theirs';
      box.setClock(offset);
      expect([endOf(await agent.write('stale')), box.notes['note-1']]).toEqual(['stale', 'theirs']);
      expect(endOf(await agent.write('once', 'key'))).toMatch(/replayed|outcome-unknown/);
      await agent.expectWorking();
    }
    expect(agent.applied()).toEqual(['once', 'fresh', 'fresh']);
  });

  test('a write that is under way keeps its lock', async () => {
    const box = machine({ limits: { lockWaitMs: 200, quarantineMs: 60_000 } });
    const [first, second] = await Promise.all([box.guard(), box.guard()]);
    await second.read();
    const { finish } = await first.startWrite('first guard');
    box.setClock(jump);
    expect(endOf(await second.write('second guard'))).toBe('busy');
    await finish();
    expect([endOf(await second.write('second guard')), second.applied()]).toEqual(['stale', []]);
    await second.expectWorking();
  });

  test("a pin's lease still runs out", async () => {
    const box = machine({ defaults: { sampleReads: 0 } });
    const agent = await box.guard();
    const listings = () => agent.server.messages.filter(({ method }) => method === 'tools/list').length;
    await agent.read();
    box.setClock(jump);
    for (let lease = 1; lease <= 2; lease++) {
      const before = listings();
      box.setClock(jump + lease * 60_000);
      await agent.read();
      expect(listings()).toBeGreaterThan(before);
    }
  });
});

describe('a guard that sleeps for an hour', () => {
  function sleep(box, { child }) {
    const wake = () => void child.kill('SIGCONT');
    onTestFinished(wake);
    child.kill('SIGSTOP');
    box.setClock(DAY / 24);
    return wake;
  }

  test('in the middle of its check does not write on what it saw before', async () => {
    const box = machine({ limits: { probeMs: 100_000, lockLeaseMs: 600_000, quarantineMs: 600_000 } });
    const agent = await box.guard();
    const { response, answer } = await agent.startCheck('from before the sleep');
    const wake = sleep(box, agent);
    answer();
    box.notes['note-1'] = 'changed in the night';
    wake();
    expect(textOf(await response)).toMatch(/unverified.*its check is out of date/);
    expect(agent.applied()).toEqual([]);
  });

  test('in the middle of a write blocks others only for the quarantine, and settles it on waking', async () => {
    const box = machine({ limits: { lockLeaseMs: 600_000, quarantineMs: 600_000, lockWaitMs: 100 } });
    const [sleeper, other] = await Promise.all([box.guard(), box.guard()]);
    const { finish } = await sleeper.startWrite('before the sleep');
    await other.read();
    const wake = sleep(box, sleeper);
    const response = finish();
    expect(endOf(await other.write('too early'))).toBe('busy');
    box.setClock(DAY / 12);
    await other.read();
    await eventually(async () => expect(endOf(await other.write('after the quarantine'))).toBe('allowed'));
    wake();
    expect(endOf(await response)).toBe('allowed');
    expect([sleeper.applied(), other.applied()]).toEqual([['before the sleep'], ['after the quarantine']]);
    await sleeper.expectWorking();
  });
});
