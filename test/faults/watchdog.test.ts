import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';

const WATCHDOG = JSON.stringify(join(import.meta.dirname, 'support/watchdog.cjs'));

test.each([
  ['a loop that never yields', { memoryMiB: 500, seconds: 0.3 }, 'for (;;);', '0.3 s of processor time'],
  ['buffers', { memoryMiB: 100, seconds: 60 }, 'globalThis.kept = Buffer.alloc(2 ** 27, 1); for (;;);', '100 MiB'],
])('the cap on the tests of faults ends %s', (_, caps, code, reason) => {
  const script = `require(${WATCHDOG}).watch(${JSON.stringify(caps)}); ${code}`;
  const { stderr, status } = spawnSync(process.execPath, ['-e', script], { encoding: 'utf8', timeout: 100_000 });
  expect(stderr).toContain(reason);
  expect(status).not.toBe(0);
});
