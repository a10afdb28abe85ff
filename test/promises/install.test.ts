import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../support/cli.js';

const packagesIn = (folder) =>
  Object.entries(JSON.parse(readFileSync(join(ROOT, folder, 'package-lock.json'), 'utf8')).packages);

test('an install from git, which brings the dev dependencies too, compiles nothing', () => {
  // The scripts of these only look for a binary that came with the package.
  const prebuilt = /node_modules\/(@photostructure\/sqlite|esbuild|fsevents)$/;
  const scripted = packagesIn('.').filter(([, { hasInstallScript }]) => hasInstallScript);
  expect(scripted.map(([path]) => path).filter((path) => !prebuilt.test(path))).toEqual([]);
});

test.each(['.', 'test/support/dbhub'])('the lock file in %s names no registry', (folder) => {
  expect(packagesIn(folder).filter(([, { resolved }]) => resolved)).toEqual([]);
});
