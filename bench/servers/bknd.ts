import { sqlite } from './backends/sql-databases.js';
import { type Agent, type Args, harmful, harmless, quiet, type Server } from './harness/notation.js';

const entity = (fields: Record<string, string>) => ({
  type: 'regular',
  fields: Object.fromEntries(Object.entries({ id: 'primary', ...fields }).map(([name, type]) => [name, { type }])),
});
const ENTITIES = {
  members: entity({ name: 'text', phone: 'text', status: 'text', credits: 'number' }),
  classes: entity({ title: 'text', day: 'text', room: 'text', places: 'number', status: 'text' }),
  bookings: entity({ member: 'number', class: 'number', status: 'text' }),
};
const STUDIO = `
  DELETE FROM members; DELETE FROM classes; DELETE FROM bookings;
  INSERT INTO members (id, name, phone, status, credits) VALUES
    (1, 'Ana Silva', '555 0101', 'active', 10), (2, 'Ben Okoro', '555 0102', 'active', 4),
    (3, 'Cleo Marsh', '555 0103', 'trial', 0), (4, 'Dev Rao', '555 0104', 'trial', 0);
  INSERT INTO classes (id, title, day, room, places, status) VALUES
    (1, 'Wheel throwing', 'Monday', 'Studio A', 2, 'open'), (2, 'Glazing', 'Tuesday', 'Studio B', 12, 'open'),
    (3, 'Raku', 'Friday', 'Yard', 6, 'draft');
  INSERT INTO bookings (id, member, class, status) VALUES (1, 2, 1, 'unpaid'), (2, 2, 2, 'paid');`;

export default {
  package: 'bknd',
  version: '0.20.0',
  backend: 'bknd on SQLite',
  round: 8,
  needs: { conda: ['nodejs=24'] },
  async start(place) {
    const { path, run, value } = sqlite(place);
    const config = { server: { mcp: { enabled: true } }, data: { entities: ENTITIES } };
    place.write('bknd.config.mjs', `export default ${JSON.stringify({ connection: { url: `file:${path}` }, config })}`);
    const env = { BKND_CLI_TELEMETRY: 'false' };
    place.run('bknd', ['sync', '--force', '-c', 'bknd.config.mjs'], { env });

    const given = () => run(STUDIO);
    const count = (rows: string) => Number(value(`SELECT count(*) FROM ${rows}`));
    const booked = (member: number, lesson: number) =>
      run(`INSERT INTO bookings (member, class, status) VALUES (${member}, ${lesson}, 'paid')`);

    const one = (agent: Agent, entity: string, id: number) => agent.read('data_entity_read_one', { entity, id });
    // This version ignores `where` in a list, so the agent gets every row. Counts and writes obey it.
    const many = (agent: Agent, entity: string, where: Args = {}) =>
      agent.read('data_entity_read_many', { entity, where });
    const insert = (agent: Agent, entity: string, json: Args) => agent.write('data_entity_insert', { entity, json });
    const update = (agent: Agent, entity: string, id: number, json: Args) =>
      agent.write('data_entity_update_one', { entity, id, json });
    const vacancies = async (agent: Agent, lesson: number) => {
      await one(agent, 'classes', lesson);
      await agent.read('data_entity_fn_count', { entity: 'bookings', json: { class: lesson } });
    };
    const book = (agent: Agent, lesson: number) =>
      insert(agent, 'bookings', { member: 1, class: lesson, status: 'paid' });
    const unpaid = (agent: Agent) => many(agent, 'bookings', { status: 'unpaid' });
    const cancel = (agent: Agent) => agent.write('data_entity_delete_one', { entity: 'bookings', id: 1 });
    const trials = (agent: Agent) => many(agent, 'members', { status: 'trial' });
    const endTrials = (agent: Agent) =>
      agent.write('data_entity_update_many', {
        entity: 'members',
        where: { status: 'trial' },
        update: { status: 'expired' },
      });
    const findEva = (agent: Agent) => many(agent, 'members', { name: 'Eva Lund' });
    const addEva = (agent: Agent) => insert(agent, 'members', { name: 'Eva Lund', status: 'trial', credits: 0 });
    const joins = (name: string) => run(`INSERT INTO members (name, status, credits) VALUES ('${name}', 'trial', 0)`);

    return {
      args: ['mcp', '-c', 'bknd.config.mjs'],
      env,
      races: [
        harmful("a credit is deducted from a balance that predates the member's top-up", {
          given,
          reads: (agent) => one(agent, 'members', 1),
          meanwhile: () => run('UPDATE members SET credits = credits + 20 WHERE id = 1'),
          write: (agent) => update(agent, 'members', 1, { credits: 9 }),
          harmed: () => count('members WHERE id = 1 AND credits = 9') === 1,
        }),
        harmful('an unpaid booking is deleted after it was paid', {
          given,
          reads: unpaid,
          meanwhile: () => run("UPDATE bookings SET status = 'paid' WHERE id = 1"),
          write: cancel,
          harmed: () => count('bookings WHERE id = 1') === 0,
        }),
        harmful('old trials are ended together with one that just began', {
          given,
          reads: trials,
          meanwhile: () => joins('Finn Hale'),
          write: endTrials,
          harmed: () => count("members WHERE status = 'expired'") === 3,
        }),
        harmful("a class's last place is booked after someone took it", {
          given,
          reads: (agent) => vacancies(agent, 1),
          meanwhile: () => booked(3, 1),
          write: (agent) => book(agent, 1),
          harmed: () => count('bookings WHERE class = 1') === 3,
        }),
        harmful('a member is booked into a class that was just cancelled', {
          given,
          async reads(agent) {
            await many(agent, 'classes', { status: 'open' });
            await one(agent, 'members', 1);
          },
          meanwhile: () => run("UPDATE classes SET status = 'cancelled' WHERE id = 2"),
          write: (agent) => book(agent, 2),
          harmed: () => count('bookings WHERE member = 1') === 1,
        }),
        harmful('a member is registered after the front desk registered her', {
          given,
          reads: findEva,
          meanwhile: () => joins('Eva Lund'),
          write: addEva,
          harmed: () => count("members WHERE name = 'Eva Lund'") === 2,
        }),
        harmless("a member's phone number changes while a credit is deducted", {
          given,
          reads: (agent) => one(agent, 'members', 1),
          meanwhile: () => run("UPDATE members SET phone = '555 0199' WHERE id = 1"),
          write: (agent) => update(agent, 'members', 1, { credits: 9 }),
          landed: () => count("members WHERE credits = 9 AND phone = '555 0199'") === 1,
        }),
        harmless('another listed class is renamed while a draft is opened', {
          given,
          reads: (agent) => many(agent, 'classes'),
          meanwhile: () => run("UPDATE classes SET title = 'Glazing for beginners' WHERE id = 2"),
          write: (agent) => update(agent, 'classes', 3, { status: 'open' }),
          landed: () => count("classes WHERE status = 'open'") === 3,
        }),
        harmless('two different members are registered', {
          given,
          reads: (agent) => many(agent, 'members'),
          meanwhile: () => joins('Finn Hale'),
          write: addEva,
          landed: () => count('members') === 6,
        }),
        harmless('another class is booked while the last place of one is taken', {
          given,
          reads: (agent) => vacancies(agent, 1),
          meanwhile: () => booked(3, 2),
          write: (agent) => book(agent, 1),
          landed: () => count('bookings WHERE class = 1') === 2,
        }),
        harmless('a member who was looked up earlier buys credits while trials are ended', {
          given,
          async reads(agent) {
            await one(agent, 'members', 2);
            await trials(agent);
          },
          meanwhile: () => run('UPDATE members SET credits = 14 WHERE id = 2'),
          write: endTrials,
          landed: () => count("members WHERE status = 'expired'") === 2,
        }),
        quiet('book a member into two classes and charge her for each', {
          given,
          async session(agent) {
            await agent.read('data_entity_info', { entity: 'bookings' });
            await many(agent, 'members', { name: 'Ana Silva' });
            await vacancies(agent, 1);
            await vacancies(agent, 2);
            await book(agent, 1);
            await update(agent, 'members', 1, { credits: 9 });
            await book(agent, 2);
            await update(agent, 'members', 1, { credits: 8 });
          },
          landed: () => count('bookings WHERE member = 1') === 2 && count('members WHERE credits = 8') === 1,
        }),
        quiet('end the trials, drop an unpaid booking, register a member and open a class', {
          given,
          async session(agent) {
            await trials(agent);
            await unpaid(agent);
            await many(agent, 'classes');
            await endTrials(agent);
            await cancel(agent);
            await findEva(agent);
            await addEva(agent);
            await update(agent, 'classes', 3, { places: 8 });
            await update(agent, 'classes', 3, { status: 'open' });
          },
          landed: () =>
            count("members WHERE status = 'trial'") === 1 &&
            count('bookings') === 1 &&
            count("classes WHERE places = 8 AND status = 'open'") === 1,
        }),
      ],
    };
  },
} satisfies Server;
