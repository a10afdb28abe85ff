import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { sqlite } from './backends/sql-databases.js';
import { type Agent, type Args, harmful, harmless, quiet, type Server } from './harness/notation.js';

const PACKAGE = 'mcp-cron-linux-amd64';
const [BACKUP, REPORT, OLD_SYNC, PURGE] = ['2b500a47', '91c3e07d', '5fe8126b', 'c47d93a0'].map(
  (id) => `task_${id}abc89fa3`,
) as [string, string, string, string];

export default {
  package: PACKAGE,
  version: '0.9.1',
  backend: 'Its scheduler on SQLite',
  round: 8,
  async start(place) {
    const { path, run, value } = sqlite(place);
    const command = join(place.modules, PACKAGE, 'bin/mcp-cron');
    const args = ['--transport', 'stdio', '--db-path', path];
    // The first instance makes the tables and stays as the scheduler, as an earlier session's does.
    place.daemon(command, args);
    await place.until(() => value('SELECT body FROM tasks'));

    // The schedules are monthly, so that no task starts by itself during a race.
    const add = (id: string, name: string, schedule: string, line: string, enabled = 1) =>
      run(`INSERT INTO tasks (id, name, type, command, schedule, enabled, created_at, updated_at)
        VALUES ('${id}', '${name}', 'shell_command', '${line}', '${schedule}', ${enabled},
          '2026-03-02T09:00:00Z', '2026-03-02T09:00:00Z')`);
    const given = () => {
      run('DELETE FROM tasks; DELETE FROM results');
      place.write('ran.log', '');
      add(BACKUP, 'Database backup', '0 2 1 * *', 'echo backup --keep 7 >> ran.log');
      add(REPORT, 'Sales report', '0 6 1 * *', 'echo report --to finance >> ran.log');
      add(OLD_SYNC, 'Old CRM sync', '0 4 1 * *', 'echo sync >> ran.log', 0);
      add(PURGE, 'Purge uploads', '', 'echo purge staging >> ran.log');
    };
    // Each running server picks up other sessions' changes once a second.
    const polled = () => sleep(1500);
    const change = (id: string, fields: string) => {
      run(`UPDATE tasks SET ${fields}, updated_at = '${new Date().toISOString()}' WHERE id = '${id}'`);
      return polled();
    };
    const added = (name: string, schedule: string, line: string) => {
      add('task_70d1f5c2e6b84a19', name, schedule, line);
      return polled();
    };
    const finished = (id: string, output: string) => {
      const now = new Date().toISOString();
      run(`INSERT INTO results (task_id, output, start_time, end_time, duration)
        VALUES ('${id}', '${output}', '${now}', '${now}', '2s')`);
      return polled();
    };
    const count = (where: string) => Number(value(`SELECT count(*) FROM tasks WHERE ${where}`));
    const ran = (words: string) => place.read('ran.log').includes(words);

    const list = (agent: Agent) => agent.read('list_tasks');
    const get = (agent: Agent, id: string) => agent.read('get_task', { id });
    const update = (agent: Agent, id: string, fields: Args) => agent.write('update_task', { id, ...fields });
    const keepLonger = (agent: Agent) => update(agent, BACKUP, { command: 'echo backup --keep 30 >> ran.log' });
    const remove = (agent: Agent) => agent.write('remove_task', { id: OLD_SYNC });
    const addRenewal = (agent: Agent) =>
      agent.write('add_task', {
        name: 'Renew certificates',
        command: 'echo renew >> ran.log',
        schedule: '0 5 1 * *',
        enabled: true,
      });

    return {
      command,
      args,
      races: [
        harmful("a command is rewritten over a colleague's new flag", {
          given,
          reads: (agent) => get(agent, BACKUP),
          meanwhile: () => change(BACKUP, "command = 'echo backup --keep 7 --encrypt >> ran.log'"),
          write: keepLonger,
          harmed: () => count("command LIKE '%encrypt%'") === 0,
        }),
        harmful('a disabled task is removed after it was put back into use', {
          given,
          reads: list,
          meanwhile: () => change(OLD_SYNC, 'enabled = 1'),
          write: remove,
          harmed: () => count(`id = '${OLD_SYNC}'`) === 0,
        }),
        harmful('a purge is run after it was pointed at production', {
          given,
          reads: (agent) => get(agent, PURGE),
          meanwhile: () => change(PURGE, "command = 'echo purge production >> ran.log'"),
          write: (agent) => agent.write('run_task', { id: PURGE }),
          harmed: () => ran('production'),
        }),
        harmful('a task is added after a colleague added it', {
          given,
          reads: list,
          meanwhile: () => added('Renew certificates', '0 1 1 * *', 'echo renew >> ran.log'),
          write: addRenewal,
          harmed: () => count("name = 'Renew certificates'") === 2,
        }),
        harmful('a report is moved to an hour after the backup, which was just moved to that hour', {
          given,
          async reads(agent) {
            await get(agent, BACKUP);
            await get(agent, REPORT);
          },
          meanwhile: () => change(BACKUP, "schedule = '0 3 1 * *'"),
          write: (agent) => update(agent, REPORT, { schedule: '0 3 1 * *' }),
          harmed: () => count("schedule = '0 3 1 * *'") === 2,
        }),
        harmful('a report that was not sent is run again after a colleague sent it', {
          async given() {
            given();
            await finished(REPORT, 'Not sent: the mail server is down');
          },
          reads: (agent) => agent.read('get_task_result', { id: REPORT }),
          meanwhile: () => finished(REPORT, 'Sent to 14 people'),
          write: (agent) => agent.write('run_task', { id: REPORT }),
          harmed: () => ran('report'),
        }),
        harmless('a task gets a description while its command is changed', {
          given,
          reads: (agent) => get(agent, BACKUP),
          meanwhile: () => change(BACKUP, "description = 'Owned by the platform team'"),
          write: keepLonger,
          landed: () => count("command LIKE '%keep 30%' AND description LIKE '%platform%'") === 1,
        }),
        harmless('another task is rescheduled while a disabled one is removed', {
          given,
          reads: list,
          meanwhile: () => change(REPORT, "schedule = '0 7 1 * *'"),
          write: remove,
          landed: () => count(`id = '${OLD_SYNC}'`) === 0,
        }),
        harmless('two people add different tasks', {
          given,
          reads: list,
          meanwhile: () => added('Rotate logs', '0 0 2 * *', 'echo rotate >> ran.log'),
          write: addRenewal,
          landed: () => count('true') === 6,
        }),
        harmless('a backup runs as usual while its retention is raised', {
          async given() {
            given();
            await finished(BACKUP, 'Wrote 412 MB');
          },
          async reads(agent) {
            await get(agent, BACKUP);
            await agent.read('get_task_result', { id: BACKUP });
          },
          meanwhile: () => finished(BACKUP, 'Wrote 413 MB'),
          write: keepLonger,
          landed: () => count("command LIKE '%keep 30%'") === 1,
        }),
        harmless('another task is disabled while a purge is run', {
          given,
          async reads(agent) {
            await list(agent);
            await get(agent, PURGE);
          },
          meanwhile: () => change(REPORT, 'enabled = 0'),
          write: (agent) => agent.write('run_task', { id: PURGE }),
          landed: () => ran('purge staging'),
        }),
        quiet('add a task, try it and move it', {
          given,
          async session(agent) {
            await list(agent);
            const { id } = (await addRenewal(agent)).json;
            await agent.write('run_task', { id });
            await agent.read('get_task_result', { id });
            await update(agent, id, { schedule: '30 5 1 * *' });
          },
          landed: () => ran('renew') && count("schedule = '30 5 1 * *'") === 1,
        }),
        quiet('pause a task, change it, resume and try it, and remove an old one', {
          given,
          async session(agent) {
            await list(agent);
            await get(agent, BACKUP);
            await agent.write('disable_task', { id: BACKUP });
            await keepLonger(agent);
            await agent.write('enable_task', { id: BACKUP });
            await agent.write('run_task', { id: BACKUP });
            await remove(agent);
          },
          landed: () => ran('keep 30') && count('true') === 3,
        }),
      ],
    };
  },
} satisfies Server;
