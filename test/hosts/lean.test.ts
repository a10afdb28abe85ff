import { createHash } from 'node:crypto';
import { constants, symlinkSync } from 'node:fs';
import * as usual from 'node:fs/promises';
import { expect, test } from 'vitest';
import { hash, randomUUID } from '../../src/hosts/hooks/lean/crypto.js';
import * as lean from '../../src/hosts/hooks/lean/fs-promises.js';
import { performance as clock } from '../../src/hosts/hooks/lean/performance.js';
import { outputsOf } from '../../src/hosts/hooks/lean/spawn.js';
import { builtInIsSafe, openDatabase } from '../../src/hosts/hooks/lean/sqlite-driver.js';
import { folderAt } from '../support/files.js';
import { scratch } from '../support/scratch.js';

test("the hook's files are as Node's own module gives them, failures too", async () => {
  const folder = folderAt(scratch());
  folder.put('a', 'text');
  symlinkSync('a', folder.path('link'));
  const survey = async (fs) => {
    const file = await fs.open(folder.path('a'), constants.O_RDONLY);
    return [
      await file.readFile().finally(() => file.close()),
      await fs.readdir(folder.root),
      await fs.readlink(folder.path('link')),
      await fs.realpath(folder.path('link')),
      (await fs.lstat(folder.path('link'), { bigint: true })).size,
      await fs.stat(folder.path('a/b')).catch(({ code }) => code),
    ];
  };
  expect(await survey(lean)).toEqual(await survey(usual));
});

test("the hook's digests are those of Node's own module, and its ids differ", () => {
  for (const data of ['', 'é😀\0', '\ud800', 'x'.repeat(100_000), Buffer.from([0xff, 0, 1, 2]).subarray(1)]) {
    expect(hash('sha256', data, 'hex')).toBe(createHash('sha256').update(data).digest('hex'));
  }
  expect(randomUUID()).not.toBe(randomUUID());
});

test("the hook's clock counts milliseconds from the start of the process", () => {
  const [before, now, after] = [process.uptime() * 1000, clock.now(), process.uptime() * 1000];
  expect([before <= now, now <= after]).toEqual([true, true]);
});

test("the hook's driver opens a database", () => {
  const database = openDatabase(':memory:', builtInIsSafe());
  expect(database.prepare('SELECT ? AS text').get('é')).toEqual({ text: 'é' });
  database.close();
});

test("the hook's shell gives each output, and none if it fails, floods or overruns", () => {
  const terms = { env: { WORD: 'é', GONE: undefined }, timeout: 60_000, maxBuffer: 100 };
  const run = (script, more = {}) => outputsOf('/bin/sh', ['-c', script], 3, { ...terms, ...more });
  expect(run('echo "$WORD$GONE"; echo three >&3')).toEqual(['é\n', '', 'three\n']);
  expect(run('echo some; exit 1')).toBeUndefined();
  expect(run('printf %200s x')).toBeUndefined();
  expect(run('while :; do :; done', { timeout: 20 })).toBeUndefined();
});
