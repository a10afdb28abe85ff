// An empty MongoDB, and an application of the bench's own that runs on it.
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { Place } from '../harness/place.js';

export const MONGODB_PACKAGE = 'mongodb=8.3.7';

/** Runs a module that imports the server's npm packages, with `MONGO_URL` and `PORT` set. */
export async function startOnMongoDb(place: Place, source: string, env: Record<string, string> = {}) {
  const [databasePort, data] = [String(await place.port()), join(place.dir, 'data')];
  mkdirSync(data);
  const storage = ['--dbpath', data, '--logpath', join(data, 'mongod.log')];
  place.daemon('mongod', ['--bind_ip', '127.0.0.1', '--port', databasePort, '--nounixsocket', ...storage]);
  symlinkSync(place.modules, join(place.dir, 'node_modules'));
  const PORT = String(await place.port());
  const MONGO_URL = `mongodb://127.0.0.1:${databasePort}/app`;
  place.daemon('node', [place.write('app.mjs', source)], { env: { MONGO_URL, PORT, ...env } });
  const url = `http://127.0.0.1:${PORT}`;
  await place.until(() => fetch(url));
  return { url, database: MONGO_URL };
}
