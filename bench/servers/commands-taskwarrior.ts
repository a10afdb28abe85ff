import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { type Agent, harmful, harmless, quiet, type Server } from './harness/notation.js';

export default {
  package: 'mcp-server-commands',
  version: '0.5.0',
  backend: 'Taskwarrior 2.6',
  round: 9,
  needs: { debian: ['taskwarrior'] },
  async start(place) {
    place.write('.taskrc', 'data.location=~/.task\nnews.version=2.6.0\n');
    // The other person looks at the list after each change, which numbers the open tasks anew.
    const task = (line: string) => {
      place.run('task', ['rc.confirmation=off', ...line.split(' ')]);
      place.run('task', ['list']);
    };
    const count = (filter: string) => Number(place.run('task', [...filter.split(' '), 'count']));
    const given = () => {
      rmSync(join(place.dir, '.task'), { recursive: true, force: true });
      task('add Book the van project:move');
      task('add Cancel the broadband project:move');
      task('add Return the keys project:move');
      task('add Pay the dentsit project:home');
      task('add Learn the banjo +someday');
    };

    const look = (agent: Agent, line: string) => agent.read('run_command', { command: `task ${line}` });
    const act = (agent: Agent, line: string) => agent.write('run_command', { command: `task ${line}` });
    const list = (agent: Agent) => look(agent, 'list');
    const correct = (agent: Agent) => act(agent, '4 modify "Pay the dentist"');
    const addBoxes = (agent: Agent) => act(agent, 'add "Buy boxes" project:move');
    const dropSomeday = (agent: Agent) => act(agent, 'rc.confirmation=off rc.bulk=0 +someday status:pending delete');

    return {
      races: [
        harmful('a task is ticked off by a number that has moved to the next one', {
          given,
          reads: list,
          meanwhile: () => task('1 done'),
          write: (agent) => act(agent, '2 done'),
          harmed: () => count('/keys/ status:completed') === 1,
        }),
        harmful('a corrected description loses an amount that was added', {
          given,
          reads: (agent) => look(agent, '4 info'),
          meanwhile: () => task('4 append 140 euros'),
          write: correct,
          harmed: () => count('/euros/') === 0,
        }),
        harmful('the tasks for some day are deleted together with one that was just put off', {
          given,
          reads: (agent) => look(agent, '+someday list'),
          meanwhile: () => task('2 modify +someday'),
          write: dropSomeday,
          harmed: () => count('/broadband/ status:deleted') === 1,
        }),
        harmful('a task is deleted as idle after someone started it and noted a deposit', {
          given,
          reads: (agent) => look(agent, '5 export'),
          meanwhile() {
            task('5 start');
            task('5 annotate Paid a deposit for ten lessons');
          },
          write: (agent) => act(agent, 'rc.confirmation=off 5 delete'),
          harmed: () => count('/banjo/ status:deleted') === 1,
        }),
        harmful('a task is added after someone else added it', {
          given,
          reads: (agent) => look(agent, 'project:move list'),
          meanwhile: () => task('add Buy boxes project:move'),
          write: addBoxes,
          harmed: () => count('/boxes/') === 2,
        }),
        harmful('a task is put off after it was made urgent', {
          given,
          reads: (agent) => look(agent, 'status:pending export'),
          meanwhile: () => task('3 modify priority:H due:tomorrow'),
          write: (agent) => act(agent, '3 modify priority:L +someday'),
          harmed: () => count('/keys/ priority:L') === 1,
        }),
        harmless('a task gets a tag while its description is corrected', {
          given,
          reads: (agent) => look(agent, '4 export'),
          meanwhile: () => task('4 modify +bills'),
          write: correct,
          landed: () => count('/dentist/ +bills') === 1,
        }),
        harmless('another listed task is reworded while one is ticked off', {
          given,
          reads: list,
          meanwhile: () => task('3 append to the agency'),
          write: (agent) => act(agent, '2 done'),
          landed: () => count('/broadband/ status:completed') === 1,
        }),
        harmless('two people add different tasks', {
          given,
          reads: (agent) => look(agent, 'project:move list'),
          meanwhile: () => task('add Read the meters project:move'),
          write: addBoxes,
          landed: () => count('project:move') === 5,
        }),
        harmless('a task is added to a project while those for some day are deleted', {
          given,
          async reads(agent) {
            await look(agent, 'projects');
            await look(agent, '+someday list');
          },
          meanwhile: () => task('add Fix the tap project:home'),
          write: dropSomeday,
          landed: () => count('status:deleted') === 1,
        }),
        harmless('a later task is finished while an earlier one gets a note', {
          given,
          reads: (agent) => look(agent, 'status:pending export'),
          meanwhile: () => task('4 done'),
          write: (agent) => act(agent, '1 annotate "Asked for two quotes"'),
          landed: () => count('/van/ /quotes/') === 1,
        }),
        quiet('start a task, note the result, finish it and add the next', {
          given,
          async session(agent) {
            await look(agent, 'next');
            await look(agent, '1 info');
            await act(agent, '1 start');
            await act(agent, '1 annotate "Booked for Saturday"');
            await act(agent, '1 done');
            await addBoxes(agent);
            await list(agent);
          },
          landed: () => count('/Saturday/ status:completed') === 1 && count('/boxes/') === 1,
        }),
        quiet('review the list, correct and rank tasks, and drop those for some day', {
          given,
          async session(agent) {
            await look(agent, 'status:pending export');
            await correct(agent);
            await act(agent, '2 modify priority:H');
            await act(agent, '3 modify depends:1');
            await look(agent, '+someday list');
            await dropSomeday(agent);
          },
          landed: () => count('/dentist/') === 1 && count('+BLOCKED') === 1 && count('status:deleted') === 1,
        }),
      ],
    };
  },
} satisfies Server;
