// Installs the dependencies of a clone, if they are missing or out of date. `--tests` adds those that only tests need.
import { execSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const root = join(import.meta.dirname, '..');
const packagesOf = (file) => JSON.parse(readFileSync(file, 'utf8')).packages;

function isInstalled(folder) {
  const record = join(folder, 'node_modules/.package-lock.json');
  if (!existsSync(record)) return false;
  const present = packagesOf(record);
  return Object.entries(packagesOf(join(folder, 'package-lock.json'))).every(
    ([path, wanted]) =>
      path === '' || wanted.optional || wanted.devOptional || present[path]?.version === wanted.version,
  );
}

for (const folder of [root, ...(process.argv.includes('--tests') ? [join(root, 'test/support/dbhub')] : [])]) {
  if (isInstalled(folder)) continue;
  // `npm pack --dry-run` passes its flag on through the environment.
  execSync('npm ci --ignore-scripts --include=dev --no-dry-run', { cwd: folder, stdio: ['ignore', 2, 2] });
}
