import { credentialOf } from '../../coordination/principal.js';
import type { Recorded } from '../../store/ledger.js';
import type { Store } from '../../store/store.js';
import type { Named } from './views.js';

const AGENT = credentialOf('');

/** The ledger knows a registered agent by its id, and a person by its name. One that was removed keeps the id. */
export function withNames(store: Store, entries: readonly Recorded[]): Promise<Named[]> {
  const text = 'SELECT a.name, s.name AS space FROM agents a JOIN spaces s ON s.id = a.space_id WHERE a.id = ?';
  const credentialIn = ({ scope }: Recorded): string => scope.split('/', 1).join();
  return store.read(async (sql) => {
    const names = new Map<string, string>();
    for (const credential of new Set(entries.map(credentialIn))) {
      if (!credential.startsWith(AGENT)) continue;
      const row = await sql.get<{ name: string; space: string }>(text, credential.slice(AGENT.length));
      if (row) names.set(credential, `${row.space}/${row.name}`);
    }
    return entries.map((entry) => {
      const credential = credentialIn(entry);
      const scope = (names.get(credential) ?? credential) + entry.scope.slice(credential.length);
      return { ...entry, agent: credential === 'local' ? scope.replace(/^local\/(agent:)?/, '') : scope };
    });
  });
}
