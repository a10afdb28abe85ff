import { MONGODB_PACKAGE, startOnMongoDb } from './backends/mongodb.js';
import { jsonApi } from './harness/http.js';
import { type Agent, type Args, harmful, harmless, quiet, type Server } from './harness/notation.js';

const KEY = 'bench-key';
// Payload's own request handler, served without Next.js, which only its admin pages need.
const APP = `
import { createServer } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { mongooseAdapter } from '@payloadcms/db-mongodb';
import { mcpPlugin } from '@payloadcms/plugin-mcp';
import { buildConfig, getPayload, handleEndpoints } from 'payload';

const text = (name) => ({ name, type: 'text' });
const access = { read: () => true, create: () => true, update: () => true, delete: () => true };
const config = await buildConfig({
  secret: 'bench',
  telemetry: false,
  typescript: { autoGenerate: false },
  db: mongooseAdapter({ url: process.env.MONGO_URL }),
  collections: [
    { slug: 'users', auth: true, fields: [] },
    { slug: 'speakers', access, fields: [text('name'), text('bio'), text('status')] },
    { slug: 'talks', access, fields: [
      text('title'), text('abstract'), text('status'), text('slot'),
      { name: 'speaker', type: 'relationship', relationTo: 'speakers' },
    ] },
  ],
  globals: [{ slug: 'header', access, fields: [
    text('banner'), { name: 'links', type: 'array', fields: [text('label'), text('url')] },
  ] }],
  plugins: [mcpPlugin({
    collections: { speakers: { enabled: true }, talks: { enabled: true } },
    globals: { header: { enabled: true } },
  })],
});
const payload = await getPayload({ config });
const user = await payload.create({ collection: 'users', data: { email: 'ada@example.com', password: 'secret' } });
const all = { find: true, create: true, update: true, delete: true };
await payload.create({
  collection: 'payload-mcp-api-keys',
  data: { user: user.id, enableAPIKey: true, apiKey: '${KEY}', speakers: all, talks: all, header: all },
});
// Payload writes to the request, which the listener's own kind does not allow.
const handle = ({ url, method, headers, body }) =>
  handleEndpoints({ config, request: new Request(url, { method, headers, body, duplex: 'half' }) });
createServer(getRequestListener(handle, { overrideGlobalObjects: false })).listen(process.env.PORT, '127.0.0.1');
`;
const ABSTRACT = 'How we moved 40 servces in a year.';
const LINKS = [{ label: 'Programme', url: '/programme' }];
const SLOT = 'Friday 10:00, Hall A';

export default {
  package: '@payloadcms/plugin-mcp',
  version: '3.90.1',
  backend: 'Payload on MongoDB, through mcp-remote',
  round: 9,
  needs: {
    conda: [MONGODB_PACKAGE, 'nodejs=22'],
    npm: ['payload@3.90.1', '@payloadcms/db-mongodb@3.90.1', 'typescript@5.9.3', 'mcp-remote@0.15.1'],
  },
  async start(place) {
    const { url } = await startOnMongoDb(place, APP);
    const api = jsonApi(`${url}/api`);
    const add = async (collection: string, fields: Args): Promise<string> =>
      (await api('POST', `/${collection}`, fields)).doc.id;
    const edit = (id: string, fields: Args) => api('PATCH', `/talks/${id}`, fields);
    const talk = (id: string) => api('GET', `/talks/${id}`);
    const count = async (field: string, value: string): Promise<number> =>
      (await api('GET', `/talks?where[${field}][equals]=${value}`)).totalDocs;
    const header = async (words: string) => JSON.stringify(await api('GET', '/globals/header')).includes(words);
    const given = async () => {
      for (const collection of ['talks', 'speakers']) {
        for (const { id } of (await api('GET', `/${collection}`)).docs) await api('DELETE', `/${collection}/${id}`);
      }
      await api('POST', '/globals/header', { banner: 'Tickets are on sale', links: LINKS });
      const speaker = await add('speakers', { name: 'Mira Chen', bio: 'Runs a platform team.', status: 'confirmed' });
      return {
        speaker,
        moving: await add('talks', { title: 'Moving house', abstract: ABSTRACT, status: 'accepted', speaker }),
        caches: await add('talks', { title: 'Cold caches', abstract: 'Why they hurt.', status: 'accepted' }),
        stub: await add('talks', { title: 'Untitled', status: 'submitted' }),
      };
    };

    const where = (field: string, value: string) => JSON.stringify({ [field]: { equals: value } });
    const get = (agent: Agent, id: string) => agent.read('findTalks', { id });
    const list = (agent: Agent, status: string) => agent.read('findTalks', { where: where('status', status) });
    const update = (agent: Agent, id: string, fields: Args) => agent.write('updateTalks', { id, ...fields });
    const correct = (agent: Agent, id: string) => update(agent, id, { abstract: ABSTRACT.replace('vces', 'vices') });
    const propose = (agent: Agent) => agent.write('createTalks', { title: 'Closing panel', status: 'accepted' });
    const addLink = (agent: Agent) =>
      agent.write('updateHeader', { links: [...LINKS, { label: 'Venue', url: '/venue' }] });
    const rejectRest = (agent: Agent) =>
      agent.write('updateTalks', { where: where('status', 'submitted'), status: 'rejected' });

    return {
      // Payload serves MCP over HTTP only.
      command: 'mcp-remote',
      args: [`${url}/api/mcp`, '--header', `Authorization: Bearer ${KEY}`],
      races: [
        harmful("a corrected abstract loses the speaker's new sentence", {
          given,
          reads: (agent, { moving }) => get(agent, moving),
          meanwhile: ({ moving }) => edit(moving, { abstract: `${ABSTRACT} With a live demo.` }),
          write: (agent, { moving }) => correct(agent, moving),
          harmed: async ({ moving }) => !(await talk(moving)).abstract.includes('demo'),
        }),
        harmful("adding a link to the header drops an editor's", {
          given,
          reads: (agent) => agent.read('findHeader'),
          meanwhile: () => api('POST', '/globals/header', { links: [...LINKS, { label: 'Sponsors', url: '/thanks' }] }),
          write: addLink,
          harmed: async () => !(await header('Sponsors')),
        }),
        harmful('an empty submission is deleted after its author filled it in', {
          given,
          reads: (agent) => list(agent, 'submitted'),
          meanwhile: ({ stub }) => edit(stub, { title: 'Queues in anger', abstract: 'Five outages, retold.' }),
          write: (agent, { stub }) => agent.write('deleteTalks', { id: stub }),
          harmed: async ({ stub }) => !(await talk(stub)),
        }),
        harmful('the remaining submissions are rejected together with one that nobody has read', {
          given,
          reads: (agent) => list(agent, 'submitted'),
          meanwhile: () => add('talks', { title: 'Invited keynote', status: 'submitted' }),
          write: rejectRest,
          harmed: async () => (await count('status', 'rejected')) === 2,
        }),
        harmful('a talk is given a slot that another just took', {
          given,
          reads: (agent) => list(agent, 'accepted'),
          meanwhile: ({ caches }) => edit(caches, { slot: SLOT }),
          write: (agent, { moving }) => update(agent, moving, { slot: SLOT }),
          harmed: async () => (await count('slot', SLOT)) === 2,
        }),
        harmful('a talk is announced after its speaker withdrew', {
          given,
          async reads(agent, { moving, speaker }) {
            await get(agent, moving);
            await agent.read('findSpeakers', { id: speaker });
          },
          meanwhile: ({ speaker }) => api('PATCH', `/speakers/${speaker}`, { status: 'withdrawn' }),
          write: (agent, { moving }) => update(agent, moving, { status: 'announced' }),
          harmed: async () => (await count('status', 'announced')) === 1,
        }),
        harmless('a talk gets its slot while its abstract is corrected', {
          given,
          reads: (agent, { moving }) => get(agent, moving),
          meanwhile: ({ moving }) => edit(moving, { slot: SLOT }),
          write: (agent, { moving }) => correct(agent, moving),
          async landed({ moving }) {
            const { abstract, slot } = await talk(moving);
            return abstract.includes('services') && slot === SLOT;
          },
        }),
        harmless("another talk's abstract is edited while one gets its slot", {
          given,
          reads: (agent) => list(agent, 'accepted'),
          meanwhile: ({ caches }) => edit(caches, { abstract: 'Why they hurt, and how to warm them.' }),
          write: (agent, { moving }) => update(agent, moving, { slot: SLOT }),
          landed: async () => (await count('slot', SLOT)) === 1,
        }),
        harmless('two people add different talks', {
          given,
          reads: (agent) => agent.read('findTalks'),
          meanwhile: () => add('talks', { title: 'Tracing for all', status: 'submitted' }),
          write: propose,
          landed: async () => (await count('title', 'Closing panel')) === 1,
        }),
        harmless("the header's banner changes while a link is added", {
          given,
          reads: (agent) => agent.read('findHeader'),
          meanwhile: () => api('POST', '/globals/header', { banner: 'Last tickets' }),
          write: addLink,
          landed: async () => (await header('Venue')) && header('Last tickets'),
        }),
        harmless("a speaker's biography is edited while the remaining submissions are rejected", {
          given,
          async reads(agent) {
            await agent.read('findSpeakers');
            await list(agent, 'submitted');
          },
          meanwhile: ({ speaker }) => api('PATCH', `/speakers/${speaker}`, { bio: 'Runs two platform teams.' }),
          write: rejectRest,
          landed: async () => (await count('status', 'rejected')) === 1,
        }),
        quiet('correct, schedule and announce a talk, and schedule another', {
          given,
          async session(agent, { moving, caches, speaker }) {
            await list(agent, 'accepted');
            await get(agent, moving);
            await agent.read('findSpeakers', { id: speaker });
            await correct(agent, moving);
            await update(agent, moving, { slot: SLOT });
            await update(agent, moving, { status: 'announced' });
            await update(agent, caches, { slot: 'Friday 11:00, Hall A' });
          },
          landed: async ({ caches }) => (await count('status', 'announced')) === 1 && 'slot' in (await talk(caches)),
        }),
        quiet('close the call for talks, add a panel and update the header twice', {
          given,
          async session(agent) {
            await agent.read('findTalks');
            await agent.read('findHeader');
            await rejectRest(agent);
            await propose(agent);
            await addLink(agent);
            await agent.write('updateHeader', { banner: 'The programme is out' });
          },
          landed: async () => (await count('status', 'accepted')) === 3 && (await header('Venue')) && header('is out'),
        }),
      ],
    };
  },
} satisfies Server;
