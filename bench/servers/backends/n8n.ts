// n8n on PostgreSQL, with an owner and a key for its public API.
import { jsonApi } from '../harness/http.js';
import type { Place } from '../harness/place.js';
import { postgres } from './sql-databases.js';

const OFF = ['DIAGNOSTICS', 'VERSION_NOTIFICATIONS', 'TEMPLATES', 'COMMUNITY_PACKAGES', 'DYNAMIC_BANNERS'];

export async function startN8n(place: Place) {
  const database = new URL((await postgres(place)).url);
  const port = String(await place.port());
  const env = {
    ...{ N8N_LISTEN_ADDRESS: '127.0.0.1', N8N_PORT: port, N8N_RUNNERS_BROKER_PORT: String(await place.port()) },
    ...{ DB_TYPE: 'postgresdb', DB_POSTGRESDB_HOST: '127.0.0.1', DB_POSTGRESDB_PORT: database.port },
    ...{ DB_POSTGRESDB_DATABASE: 'postgres', DB_POSTGRESDB_USER: database.username },
    ...Object.fromEntries(OFF.map((feature) => [`N8N_${feature}_ENABLED`, 'false'])),
    N8N_DISABLED_MODULES: 'mcp-registry',
  };
  place.daemon('n8n', ['start'], { env });
  const url = `http://127.0.0.1:${port}`;
  await place.until(async () => (await fetch(`${url}/healthz/readiness`)).ok);

  const owner = await fetch(`${url}/rest/owner/setup`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ email: 'ada@example.com', firstName: 'Ada', lastName: 'Lane', password: 'Bench-secret-1' }),
  });
  const rest = jsonApi(`${url}/rest`, { cookie: String(owner.headers.getSetCookie()[0]?.split(';')[0]) });
  const scopes = (await rest('GET', '/api-keys/scopes')).data;
  const key: string = (await rest('POST', '/api-keys', { label: 'bench', scopes, expiresAt: null })).data.rawApiKey;
  return { url, key, api: jsonApi(`${url}/api/v1`, { 'x-n8n-api-key': key }) };
}
