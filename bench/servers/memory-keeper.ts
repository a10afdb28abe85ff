import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { buildAddon } from './backends/sql-databases.js';
import { type Agent, type Args, harmful, harmless, quiet, type Server } from './harness/notation.js';

const SESSION = '61a05b90-ca71-43b9-89e6-003a02f35d89';
const PROGRESS = 'Done: login form. Next: password reset.';

export default {
  package: 'mcp-memory-keeper',
  version: '0.14.1',
  backend: 'Its notes on SQLite',
  round: 8,
  async start(place) {
    buildAddon(place, 'better-sqlite3');
    const env = { DATA_DIR: place.dir };
    const path = join(place.dir, 'context.db');
    // The first start makes the tables. Agents that run side by side share the latest session.
    place.run('mcp-memory-keeper', [], { env, input: '' });
    const database = new DatabaseSync(path);
    database.exec('PRAGMA busy_timeout = 5000');
    database.prepare("INSERT INTO sessions (id, name) VALUES (?, 'Shop')").run(SESSION);

    const note = (key: string, value: string, category: string, channel = 'general') =>
      database
        .prepare(`INSERT INTO context_items (id, session_id, key, value, category, channel, size)
          VALUES (?, ?, ?, ?, ?, ?, ?)`)
        .run(randomUUID(), SESSION, key, value, category, channel, value.length);
    const change = (key: string, field: string, to: string) =>
      database
        .prepare(`UPDATE context_items SET ${field} = ?, updated_at = CURRENT_TIMESTAMP WHERE key = ?`)
        .run(to, key);
    const item = (key: string) => database.prepare('SELECT * FROM context_items WHERE key = ?').get(key);
    const says = (key: string, words: string) => String(item(key)?.value).includes(words);
    const given = () => {
      database.exec('DELETE FROM context_items');
      note('auth_progress', PROGRESS, 'progress');
      note('session_store', 'Sessions live in Redis.', 'decision');
      note('task_rate_limit', 'Add a rate limit to login. Unassigned.', 'task');
      note('task_audit_log', 'Log failed logins. Unassigned.', 'task');
      note('tmp_stack_trace', 'TypeError in cart.ts, since fixed', 'note');
      note('checkout_summary', 'Checkout shipped in 2.3.', 'progress', 'feature-checkout');
    };

    const get = (agent: Agent, filter: Args) => agent.read('context_get', filter);
    const progress = (agent: Agent) => get(agent, { key: 'auth_progress' });
    const tasks = (agent: Agent) => get(agent, { category: 'task' });
    const save = (agent: Agent, key: string, value: string, category: string) =>
      agent.write('context_save', { key, value, category });
    const revise = (agent: Agent, key: string, fields: Args) =>
      agent.write('context_batch_update', { updates: [{ key, ...fields }] });
    const advance = (agent: Agent) => revise(agent, 'auth_progress', { value: 'Done: login form, password reset.' });
    const claim = (agent: Agent) =>
      revise(agent, 'task_rate_limit', { value: 'Add a rate limit to login. Taken by the backend agent.' });
    const decide = (agent: Agent) => save(agent, 'token_lifetime', 'Tokens last 15 minutes.', 'decision');
    const preview = (agent: Agent) => agent.read('context_batch_delete', { keyPattern: 'tmp_*', dryRun: true });
    const tidy = (agent: Agent) => agent.write('context_batch_delete', { keyPattern: 'tmp_*' });
    const archive = (agent: Agent) =>
      agent.write('context_reassign_channel', { fromChannel: 'feature-checkout', toChannel: 'archive' });

    return {
      env,
      races: [
        harmful("a progress note is saved over another agent's warning", {
          given,
          reads: progress,
          meanwhile: () => change('auth_progress', 'value', `${PROGRESS} Blocked: the mail key has expired.`),
          write: (agent) => save(agent, 'auth_progress', 'Done: login form, password reset.', 'progress'),
          harmed: () => !says('auth_progress', 'Blocked'),
        }),
        harmful('a task is claimed after another agent claimed it', {
          given,
          reads: tasks,
          meanwhile: () => change('task_rate_limit', 'value', 'Add a rate limit to login. Taken by the API agent.'),
          write: claim,
          harmed: () => says('task_rate_limit', 'backend agent'),
        }),
        harmful('scratch notes are deleted together with one that was written after the preview', {
          given,
          reads: preview,
          meanwhile: () => note('tmp_migration_state', 'Rows up to 48210 are migrated. Resume from there.', 'note'),
          write: tidy,
          harmed: () => !item('tmp_migration_state'),
        }),
        harmful('a finished note is deleted after it was reopened', {
          given,
          reads: (agent) => agent.read('context_search', { query: 'cart' }),
          meanwhile: () => change('tmp_stack_trace', 'value', 'TypeError in cart.ts is back. Only seen with coupons.'),
          write: (agent) => agent.write('context_batch_delete', { keys: ['tmp_stack_trace'] }),
          harmed: () => !item('tmp_stack_trace'),
        }),
        harmful('a decision replaces one that another agent just saved under the same key', {
          given,
          reads: (agent) => get(agent, { category: 'decision' }),
          meanwhile: () => note('token_lifetime', 'Tokens last 8 hours, as the customer asked.', 'decision'),
          write: decide,
          harmed: () => says('token_lifetime', '15 minutes'),
        }),
        harmful('a task is planned on a decision that was just reversed', {
          given,
          reads: (agent) => get(agent, { key: 'session_store' }),
          meanwhile: () => change('session_store', 'value', 'Sessions live in signed cookies. Redis is being removed.'),
          write: (agent) => save(agent, 'task_redis', 'Provision Redis for the session_store decision.', 'task'),
          harmed: () => says('task_redis', 'Provision'),
        }),
        harmless("a note's priority is raised while its text is updated", {
          given,
          reads: progress,
          meanwhile: () => change('auth_progress', 'priority', 'high'),
          write: advance,
          landed: () => !says('auth_progress', 'Next') && item('auth_progress').priority === 'high',
        }),
        harmless('two agents claim different tasks', {
          given,
          reads: tasks,
          meanwhile: () => change('task_audit_log', 'value', 'Log failed logins. Taken by the API agent.'),
          write: claim,
          landed: () => says('task_rate_limit', 'backend agent'),
        }),
        harmless('two agents save different decisions', {
          given,
          reads: (agent) => get(agent, { category: 'decision' }),
          meanwhile: () => note('image_format', 'Product images are AVIF.', 'decision'),
          write: decide,
          landed: () => says('token_lifetime', '15 minutes'),
        }),
        harmless('a lasting note is saved while scratch notes are deleted', {
          given,
          async reads(agent) {
            await agent.read('context_status');
            await preview(agent);
          },
          meanwhile: () => note('release_day', 'We release on Tuesdays.', 'note'),
          write: tidy,
          landed: () => !item('tmp_stack_trace'),
        }),
        harmless('another channel gets a note while a finished one is archived', {
          given,
          async reads(agent) {
            await agent.read('context_list_channels');
            await get(agent, { channel: 'feature-checkout' });
          },
          meanwhile: () => note('release_day', 'We release on Tuesdays.', 'note'),
          write: archive,
          landed: () => item('checkout_summary').channel === 'archive',
        }),
        quiet('catch up, claim a task, record a decision and the progress, and make a checkpoint', {
          given,
          async session(agent) {
            await agent.read('context_status');
            await progress(agent);
            await tasks(agent);
            await claim(agent);
            await decide(agent);
            await advance(agent);
            await save(agent, 'auth_progress', 'Done: login form, password reset, rate limit.', 'progress');
            await agent.write('context_checkpoint', { name: 'auth-done', includeGitStatus: false });
          },
          landed: () => says('auth_progress', 'rate limit') && says('task_rate_limit', 'backend agent'),
        }),
        quiet('look over all notes, delete the scratch ones, archive a channel and raise a task', {
          given,
          async session(agent) {
            await get(agent, {});
            await preview(agent);
            await tidy(agent);
            await archive(agent);
            await revise(agent, 'task_audit_log', { priority: 'high' });
            await agent.write('context_journal_entry', { entry: 'Tidied the notes.' });
          },
          landed: () =>
            !item('tmp_stack_trace') &&
            item('checkout_summary').channel === 'archive' &&
            item('task_audit_log').priority === 'high',
        }),
      ],
    };
  },
} satisfies Server;
