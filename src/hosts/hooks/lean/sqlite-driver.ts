import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { type Database, openDatabase as openAsUsual } from '../../../store/sqlite-driver.js';

export { builtInIsSafe } from '../../../store/sqlite-driver.js';

type Addon = { DatabaseSync: new (path: string) => Database };

const PREBUILD = `prebuilds/${process.platform}-${process.arch}/@photostructure+sqlite.glibc.node`;

/** The package's search for its addon takes ten times as long as loading it. It is needed only for another build. */
export function openDatabase(path: string, builtIn: boolean): Database {
  const addon = builtIn ? undefined : usualAddon();
  return addon ? new addon.DatabaseSync(path) : openAsUsual(path, builtIn);
}

function usualAddon(): Addon | undefined {
  const folders = createRequire(import.meta.url).resolve.paths('@photostructure/sqlite') ?? [];
  const root = folders.map((folder) => join(folder, '@photostructure/sqlite')).find(existsSync);
  if (!root || existsSync(join(root, 'build')) || existsSync('/etc/alpine-release')) return undefined;
  try {
    const module = { exports: {} };
    process.dlopen(module, join(root, PREBUILD));
    return module.exports as Addon;
  } catch {
    return undefined;
  }
}
