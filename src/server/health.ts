import { Problem } from '../coordination/problem.js';
import type { App, Services } from './env.js';
import { json, shuttingDown } from './respond.js';

/** These need no token, so they say nothing of the store but whether it answers. */
export function mountHealth(app: App, { gate, closing }: Services): void {
  app.get('/healthz', () => json({ status: 'ok' }));
  app.get('/readyz', async () => {
    if (closing.aborted) throw shuttingDown();
    await gate.store
      .read((sql) => sql.get('SELECT version FROM schema_version'))
      .catch(() => {
        throw new Problem('unavailable', 'the store does not answer');
      });
    return json({ status: 'ok' });
  });
}
