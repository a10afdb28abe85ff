// Writes that say what they change by a URL, a filter, a manifest, a position or a slot, or by nothing at all.
import { expect, test } from 'vitest';
import { guarded } from '../../support/gate.js';
import { standIn } from '../../support/stand-in.js';
import { found, outcome, race, takes } from './script.js';

race('a generic HTTP tool', {
  state: { 7: { id: 7, title: 'Crash', state: 'open' }, 8: { id: 8, title: 'Typo', state: 'open' } },
  tools: (issues) => ({
    request: takes(['method', 'url'], ({ method, url }) =>
      method === 'GET' ? (issues[url.split('/').at(-1)] ?? Object.values(issues)) : 'OK',
    ),
  }),
  before: [['request', { method: 'GET', url: 'https://tracker.example/api/issues' }]],
  write: ['request', { method: 'DELETE', url: 'https://tracker.example/api/issues/7' }],
  changes: [
    ['the issue is taken up', 'stale', (issues) => (issues[7].state = 'started')],
    ['another is', 'rechecked', (issues) => (issues[8].state = 'started')],
  ],
});

for (const filter of [{ plan: 'trial' }, [{ field: 'plan', operator: '=', value: 'trial' }], "plan = 'trial'"]) {
  race(`the filter ${JSON.stringify(filter)}`, {
    state: [
      { _id: { $oid: '6b2e9b8dd05f4915c8b2aa01' }, plan: 'trial', seats: 1 },
      { _id: { $oid: '6b2e9b8dd05f4915c8b2aa02' }, plan: 'paid', seats: 1 },
    ],
    tools: (users) => ({ find: () => users }),
    before: [['find', { collection: 'users' }]],
    write: ['delete_many', { collection: 'users', filter }],
    changes: [
      ['another comes to match', 'stale', (users) => (users[1].plan = 'trial')],
      ['a match changes', 'stale', (users) => users[0].seats++],
      ['one that does not match changes', 'rechecked', (users) => users[1].seats++],
    ],
  });
}

race('a manifest in a string', {
  state: {
    kind: 'Deployment',
    metadata: { name: 'web', namespace: 'prod' },
    spec: { replicas: 2 },
    status: { ready: 1 },
  },
  tools: (object) => ({ kubectl_get: () => object }),
  before: [['kubectl_get', { resourceType: 'deployments', name: 'web', namespace: 'prod' }]],
  write: [
    'kubectl_apply',
    { manifest: 'kind: Deployment\nmetadata:\n  name: web\n  namespace: prod\nspec:\n  replicas: 3\n' },
  ],
  changes: [
    ['someone scales it', 'stale', ({ spec }) => (spec.replicas = 9)],
    ['its controller reports', 'rechecked', ({ status }) => status.ready++],
  ],
});

const cells = {
  state: ['load', 'clean', 'plot', 'save'],
  tools: (list) => ({
    list_cells: () => list.map((source) => ({ source })),
    delete_cell: ({ index }) => list.splice(index, 1) && 'Deleted',
  }),
};
race('an index', {
  ...cells,
  before: [['list_cells', {}]],
  write: ['delete_cell', { index: 1 }],
  changes: [
    ['a cell is put above', 'stale', (list) => list.unshift('import')],
    ['a cell is put below', 'rechecked', (list) => list.push('mail')],
  ],
});
race("an index after the agent's own removal above it", {
  ...cells,
  before: [
    ['list_cells', {}],
    ['delete_cell', { index: 1 }],
  ],
  write: ['delete_cell', { index: 2 }],
  quiet: 'stale',
  changes: [],
});

race('a line number from a search in a file', {
  state: ['web-1', 'retired-1', 'db-1'],
  tools: (lines) => ({
    extract_lines: {
      description: 'Extracts lines from a file',
      run: ({ pattern }) => ({
        lines: lines.flatMap((content, i) => (content.includes(pattern) ? [{ line_number: i + 1, content }] : [])),
      }),
    },
  }),
  before: [['extract_lines', { path: 'hosts.txt', pattern: 'retired' }]],
  write: ['edit_lines', { path: 'hosts.txt', edits: [{ mode: 'delete_line', line_number: 2 }] }],
  changes: [
    ['the lines shift', 'stale', (lines) => lines.unshift('proxy-1')],
    ['a line is added below', 'rechecked', (lines) => lines.push('db-2')],
  ],
});

race('a JSON path', {
  state: {
    items: [
      { sku: 'A', qty: 1 },
      { sku: 'B', qty: 1 },
    ],
    note: '',
  },
  tools: (cart) => ({ json_get: () => cart }),
  before: [['json_get', { key: 'cart:7' }]],
  write: ['json_set', { key: 'cart:7', path: '$.items[1].qty', value: 3 }],
  changes: [
    ['the items swap', 'stale', (cart) => cart.items.reverse()],
    ['another item changes', 'rechecked', (cart) => cart.items[0].qty++],
  ],
});

race('an A1 range', {
  state: [
    ['Name', 'Paid'],
    ['Ada', 0],
    ['Bo', 0],
  ],
  tools: (rows) => ({ read_range: () => ({ values: rows }) }),
  before: [['read_range', { sheet: 'Dues', range: 'A1:B3' }]],
  write: ['write_range', { sheet: 'Dues', range: 'B3', values: [[20]] }],
  changes: [
    ['the sheet is sorted', 'stale', (rows) => rows.push(...rows.splice(1, 1))],
    ['another row is filled in', 'rechecked', (rows) => (rows[1][1] = 20)],
  ],
});

const meeting = (id, hour) => ({
  id,
  title: 'Review',
  start: `2031-05-05T${hour}:00:00Z`,
  end: `2031-05-05T${hour}:45:00Z`,
});
race('a slot that was free', {
  state: [meeting('e-1', 10)],
  tools: (events) => ({ list_events: () => events }),
  before: [['list_events', { date: '2031-05-05' }]],
  write: ['create_event', { title: 'Lunch', start: '2031-05-05T12:30:00Z', end: '2031-05-05T13:30:00Z' }],
  changes: [
    ['an event comes to lie across it', 'stale', (events) => events.push(meeting('e-2', 12))],
    ['a later one is booked', 'rechecked', (events) => events.push(meeting('e-2', 15))],
  ],
});

race('a listing in prose that would parse as YAML', {
  state: { 'TASK-1': 'To Do', 'TASK-2': 'To Do', 'TASK-3': 'Doing' },
  tools: (tasks) => ({
    task_list: () =>
      ['To Do', 'Doing']
        .map((status) =>
          [
            `${status}:`,
            ...Object.keys(tasks)
              .filter((id) => tasks[id] === status)
              .map((id) => `  ${id} - Job (done: 0/2)`),
          ].join('\n'),
        )
        .join('\n\n'),
  }),
  before: [['task_list', {}]],
  write: ['task_archive', { id: 'TASK-1' }],
  changes: [
    ['it is started', 'stale', (tasks) => (tasks['TASK-1'] = 'Doing')],
    ['another is', 'rechecked', (tasks) => (tasks['TASK-2'] = 'Doing')],
  ],
});

const folder = {
  state: { 'lib/main.js': 'run();\n', 'lib/slug.js': 'export default 1;\n' },
  tools: (files) => ({
    read_file: ({ path }) => found(files[path]),
    read_files: ({ paths }) => ({ files: paths.map((path) => ({ path, content: files[path] })) }),
    search_code: ({ pattern }) =>
      Object.keys(files)
        .filter((path) => new RegExp(pattern).test(files[path]))
        .map((file) => ({ file })),
  }),
};
race('a removal after a search for what uses the thing', {
  ...folder,
  before: [
    ['read_file', { path: 'lib/slug.js' }],
    ['search_code', { pattern: 'import.*slug' }],
  ],
  write: ['delete_file', { path: 'lib/slug.js' }],
  changes: [
    ['it gains an importer', 'stale', (files) => (files['lib/main.js'] = "import './slug.js';\n")],
    ['another file changes', 'rechecked', (files) => (files['lib/main.js'] = 'stop();\n')],
  ],
});
race('a move onto a file', {
  ...folder,
  before: [['read_files', { paths: Object.keys(folder.state) }]],
  write: ['move_file', { source: 'lib/slug.js', destination: 'lib/main.js' }],
  changes: [['the destination is edited', 'stale', (files) => (files['lib/main.js'] = 'stop();\n')]],
});

const scores = {
  state: { text: 'Ada leads with 31 points' },
  tools: (board) => ({ get_standings: () => board.text }),
  before: [['get_standings', {}]],
};
const OVERTAKEN = (board) => (board.text = 'Bo leads with 32 points');
for (const [onUnlinked, write, quiet, changed] of [
  ['writes', ['reset_season', {}], 'unlinked', 'stale'],
  ['writes', ['send_message', { text: 'Well done' }], 'not-read', 'not-read'],
  ['check', ['send_message', { text: 'Well done' }], 'unlinked', 'stale'],
  ['allow', ['reset_season', {}], 'not-read', 'not-read'],
]) {
  race(`${write[0]} shares no value with a read, under onUnlinked: ${onUnlinked}`, {
    ...scores,
    settings: { onUnlinked },
    write,
    quiet,
    changes: [['the read changes', changed, OVERTAKEN]],
  });
}

test('an age that has grown is no change', async () => {
  let seconds = 41;
  const table = () => `NAME    STATUS    AGE\nweb-1   Running   ${seconds}s\nweb-2   Running   9d`;
  const { call } = await guarded(standIn({ list_pods: table, delete_pod: () => 'Deleted' }));
  await call('list_pods');
  seconds++;
  expect(outcome(await call('delete_pod', { name: 'web-1' }))).toBe('rechecked');
});

test('a version argument is filled in, and is atomic once the server has refused an old one', async () => {
  const page = { id: 'p-1001', text: 'one', etag: 'v1' };
  const sent = [];
  let slipIn = () => {};
  const update = takes(['id', 'text', 'if_match'], ({ text, if_match: etag }) => {
    sent.push(etag);
    slipIn();
    if (etag !== page.etag) throw new Error('412 Precondition Failed');
    return Object.assign(page, { text, etag: `${etag}+` });
  });
  const { call } = await guarded(standIn({ get_page: takes(['id'], () => page), update_page: update }));
  const write = async () => outcome(await call('update_page', { id: page.id, text: `mine ${sent.length}` }));
  await call('get_page', { id: page.id });
  const first = await write();
  slipIn = () => Object.assign(page, { text: 'theirs', etag: 'v9' });
  const second = await write();
  slipIn = () => {};
  await call('get_page', { id: page.id });
  expect([first, second, await write(), sent]).toEqual(['rechecked', 'stale', 'atomic', ['v1', 'v1+', 'v9']]);
});

test.each([
  [
    'can be left out',
    { inputSchema: { type: 'object', properties: { id: {}, no_cache: { type: 'boolean' } } } },
    'stale',
  ],
  ['cannot', { description: 'Gets a post. Results are cached for five minutes.' }, 'cached'],
])('a cache that %s', async (_, definition, expected) => {
  const post = { id: 'p-1001', content: 'one' };
  const cached = { ...post };
  const get = { ...definition, run: ({ no_cache: fresh }) => (fresh ? post : cached) };
  const { call } = await guarded(standIn({ get_post: get, update_post: () => 'Saved' }));
  await call('get_post', { id: post.id });
  post.content = 'theirs';
  expect(outcome(await call('update_post', { id: post.id, content: 'mine' }))).toBe(expected);
});

const manifest = (name, rest) =>
  `# ${name}\nkind: ConfigMap\nmetadata:\n  name: ${name}\n  labels: &labels\n    app: shop\ndata:\n  ${rest}\nspec: *labels\n`;
race('two manifests in one string, with an alias', {
  state: Object.fromEntries(
    ['limits', 'flags'].map((name) => [name, { kind: 'ConfigMap', metadata: { name }, data: { n: '1' } }]),
  ),
  tools: (objects) => ({ kubectl_get: ({ name }) => objects[name] }),
  before: ['limits', 'flags'].map((name) => ['kubectl_get', { resourceType: 'configmap', name }]),
  write: ['kubectl_apply', { manifest: `${manifest('limits', 'n: "2"')}---\n${manifest('flags', 'n: "2"')}` }],
  changes: [['the second is edited', 'stale', ({ flags }) => (flags.data.n = '9')]],
});

race('a log of the thing that is removed', {
  state: { pod: { name: 'web-1', phase: 'Failed' }, log: 'started\ncrashed\n' },
  tools: (data) => ({ get_pod: () => data.pod, get_pod_logs: () => data.log }),
  before: ['get_pod', 'get_pod_logs'].map((tool) => [tool, { name: 'web-1' }]),
  write: ['delete_pod', { name: 'web-1' }],
  changes: [
    ['it grows', 'rechecked', (data) => (data.log += 'crashed\n')],
    ['the pod recovers', 'stale', ({ pod }) => (pod.phase = 'Running')],
  ],
});

race('a record that is shown as a text', {
  state: { tags: 'sea', content: 'High tide is at non.' },
  tools: (post) => ({
    get_post: () => `# Tides\n\n**Post ID**: 17\n**Tags**: ${post.tags}\n\n## Content\n${post.content}`,
  }),
  before: [['get_post', { id: 17 }]],
  write: ['update_post', { id: 17, content: 'High tide is at noon.' }],
  changes: [
    ['it is tagged', 'rechecked', (post) => (post.tags = 'sea, tides')],
    ['its content is edited', 'stale', (post) => (post.content = 'High tide is at one.')],
  ],
});

const mail = {
  state: { INBOX: ['🔵 Delivery date', '🔵 Lunch menu'], Drafts: ['Van'] },
  tools: (boxes) => ({
    list_emails: ({ mailbox }) =>
      `${mailbox}, page 1\n\n${boxes[mailbox].map((subject, i) => `[${i + 1}] ${subject}\n  From: bo@example.test`).join('\n\n')}`,
    search_emails: ({ query }) => boxes.INBOX.filter((each) => each.includes(query)).join('\n') || 'No emails found.',
  }),
};
race('a bulk action on numbers in a text listing', {
  ...mail,
  before: [['list_emails', { mailbox: 'INBOX' }]],
  write: ['bulk_action', { mailbox: 'INBOX', action: 'delete', ids: [2] }],
  changes: [
    ['it is starred', 'stale', ({ INBOX }) => (INBOX[1] = '🔵 ⭐ Lunch menu')],
    ['it is opened', 'rechecked', ({ INBOX }) => (INBOX[1] = 'Lunch menu')],
    ['another is starred', 'rechecked', ({ INBOX }) => (INBOX[0] = '🔵 ⭐ Delivery date')],
  ],
});
race('a move from one of two mailboxes', {
  ...mail,
  before: ['INBOX', 'Drafts'].map((mailbox) => ['list_emails', { mailbox }]),
  write: ['move_email', { emailId: '1', sourceMailbox: 'INBOX', destinationMailbox: 'Orders' }],
  changes: [['the same number goes from the other', 'rechecked', ({ Drafts }) => Drafts.pop()]],
});
race('an addition after a search that found nothing like it', {
  ...mail,
  before: [['search_emails', { query: 'Invoice 88' }]],
  write: ['send_email', { to: 'di@example.test', subject: 'Invoice 88 is overdue' }],
  changes: [
    ['the search now finds one', 'stale', ({ INBOX }) => INBOX.push('Invoice 88 is paid')],
    ['other mail arrives', 'rechecked', ({ INBOX }) => INBOX.push('Weekly digest')],
  ],
});

race('a record from a read that is unsafe to repeat', {
  state: { id: 1, title: 'Add the button', status: 'pending' },
  tools: (task) => ({
    next_task: takes(['project'], () => ({ data: { nextTask: task, hint: 'Set its status.' } }), {
      annotations: { readOnlyHint: true },
    }),
    get_task: takes(['project', 'id'], () => ({ data: task })),
  }),
  before: [['next_task', { project: 'shop' }]],
  write: ['set_task_status', { project: 'shop', id: '1', status: 'in-progress' }],
  changes: [['it is cancelled', 'stale', (task) => (task.status = 'cancelled')]],
});

const diagram = {
  state: { web: 'value="Web"', db: 'value="Database"' },
  tools: (cells) => ({
    get_diagram: () =>
      `<root>\n${Object.entries(cells)
        .map(([id, rest]) => `  <cell id="${id}" ${rest}>\n    <at x="1"/>\n  </cell>`)
        .join('\n')}\n</root>`,
  }),
  before: [['get_diagram', { file_path: 'a.svg' }]],
};
const draws = (name, outcome, cells) => [name, outcome, (all) => Object.assign(all, cells)];
const ARROW = { e1: 'source="web" target="db"' };
for (const [tool, args, relabelled, connected, added] of [
  ['edit_nodes', { nodes: [{ id: 'db', title: 'Primary' }] }, 'stale', 'rechecked', 'rechecked'],
  ['remove_nodes', { ids: ['db'] }, 'stale', 'stale', 'rechecked'],
  ['link_nodes', { edges: [{ from: 'web', to: 'db' }] }, 'rechecked', 'stale', 'rechecked'],
  ['add_nodes', { nodes: [{ id: 'queue', title: 'Jobs' }] }, 'rechecked', 'rechecked', 'stale'],
  ['new_diagram', {}, 'stale', 'stale', 'stale'],
]) {
  race(`${tool} in a diagram that is shown as XML`, {
    ...diagram,
    write: [tool, { file_path: 'a.svg', ...args }],
    changes: [
      draws('a box is relabelled', relabelled, { db: 'value="Store"' }),
      draws('two are connected', connected, ARROW),
      draws('one is added', added, { queue: 'value="Queue"' }),
    ],
  });
}

race('a GraphQL mutation', {
  state: { id: '21', title: 'Tides', tags: ['news'], Author: { id: '2', bio: 'Guest.' } },
  tools: (article) => ({ graphql: ({ query }) => ({ data: query.startsWith('{') ? { Article: article } : {} }) }),
  before: [['graphql', { query: '{ Article(id: 21) { id title tags Author { id bio } } }' }]],
  write: ['graphql', { query: 'mutation { updateArticle(id: 21, tags: ["news", "sea"]) { id } }' }],
  changes: [
    ['a tag is added', 'stale', ({ tags }) => tags.push('travel')],
    ["the author's biography changes", 'rechecked', ({ Author }) => (Author.bio = 'Cooks.')],
  ],
});

for (const [write, quiet] of [
  [['clear_subtasks', { project: 'shop', id: '2' }], 'rechecked'],
  [['remove_subtask', { project: 'shop', id: '2.1' }], 'rechecked'],
]) {
  race(`${write[0]} by the number of the task around them`, {
    state: {
      id: 2,
      title: 'Move',
      subtasks: [
        { id: 1, title: 'Copy' },
        { id: 2, title: 'Try a driver' },
      ],
    },
    tools: (task) => ({ get_task: () => ({ data: task }) }),
    before: [['get_task', { project: 'shop', id: '2' }]],
    write,
    quiet,
    changes: [['the first is replaced', 'stale', ({ subtasks }) => subtasks.splice(0, 1, { id: 3, title: 'Back up' })]],
  });
}

const notes = {
  state: { 'decisions.md': '# Decisions\n\nWe move to Solr.\nLunch is at noon.\n', 'adr-001-rest.md': 'REST\n' },
  tools: (files) => ({ read_file: ({ path }) => found(files[path]), list_files: () => Object.keys(files).join('\n') }),
};
const rewrites = (from, to) => (files) => (files['decisions.md'] = files['decisions.md'].replace(from, to));
race('a new file that repeats words of another', {
  ...notes,
  before: [['read_file', { path: 'decisions.md' }]],
  write: ['write_file', { path: 'plan.md', content: 'As decided, we move to Solr next week.' }],
  quiet: 'not-read',
  changes: [
    ['those words are replaced', 'stale', rewrites('move to Solr', 'stay as we are')],
    ['others are', 'not-read', rewrites('noon', 'one')],
  ],
});
race('a new file with the next serial number', {
  ...notes,
  before: [['list_files', {}]],
  write: ['write_file', { path: 'adr-002-errors.md', content: 'JSON' }],
  changes: [
    ['the number is taken', 'stale', (files) => (files['adr-002-auth.md'] = '')],
    ['another file is added', 'rechecked', (files) => (files['notes.md'] = '')],
  ],
});

race('a message that names a record', {
  state: { id: 'INV-20031', status: 'open', note: '' },
  tools: (invoice) => ({ get_invoice: () => invoice }),
  before: [['get_invoice', { id: 'INV-20031' }]],
  write: ['send_message', { text: 'Please pay INV-20031 soon' }],
  quiet: 'not-read',
  changes: [
    ['it is paid', 'stale', (invoice) => (invoice.status = 'paid')],
    ['it gets a note', 'not-read', (invoice) => (invoice.note = 'Called them')],
  ],
});

const service = (name, ...observations) => ({ name, entityType: 'service', observations });
const graph = {
  state: [service('Checkout', 'Written in Go')],
  tools: (all) => ({
    search_nodes: ({ query }) => ({ entities: all.filter(({ name }) => name === query), relations: [] }),
  }),
};
race('a record is created again, with one more fact', {
  ...graph,
  before: [['search_nodes', { query: 'Checkout' }]],
  write: ['create_entities', { entities: [service('Checkout', 'Written in Go', 'Listens on 8443')] }],
  changes: [['it gains another', 'stale', ([first]) => first.observations.push('Owned by Bo')]],
});
race('a record in a list is created after a search for its name', {
  ...graph,
  before: [['search_nodes', { query: 'Mailer' }]],
  write: ['create_entities', { entities: [service('Mailer', 'Sends receipts')] }],
  changes: [['someone creates it', 'stale', (all) => all.push(service('Mailer'))]],
});

race('a search by POST, and a PUT to the collection', {
  state: [
    { id: 'walden', title: 'Walden', copies: 5 },
    { id: 'atlas-2', title: 'Atlas', copies: 5 },
  ],
  tools: (books) => ({
    request: takes(['method', 'url'], ({ method }) => (method === 'PUT' ? 'Accepted' : { hits: books })),
  }),
  before: [['request', { method: 'POST', url: '/indexes/books/search', body: { q: 'a' } }]],
  write: [
    'request',
    { method: 'PUT', url: '/indexes/books/documents', body: { id: 'atlas-2', title: 'Atlas of stars' } },
  ],
  changes: [
    ['it is retitled', 'stale', (books) => (books[1].title = 'Maps')],
    ['a copy is sold', 'rechecked', (books) => books[1].copies--],
    ['another is retitled', 'rechecked', (books) => (books[0].title = 'Woods')],
  ],
});

race('a task that its subtasks complete', {
  state: {
    id: 2,
    title: 'Move',
    status: 'pending',
    subtasks: [1, 2].map((id) => ({ id, title: 'Step', status: 'pending' })),
  },
  tools: (task) => ({
    get_task: () => ({ data: task }),
    set_status({ id, status }) {
      (task.subtasks[id.split('.')[1] - 1] ?? task).status = status;
      if (task.subtasks.every((each) => each.status === 'done')) task.status = 'done';
      return 'Saved';
    },
  }),
  before: [['get_task', { id: '2' }], ...['2.1', '2.2'].map((id) => ['set_status', { id, status: 'done' }])],
  write: ['set_status', { id: '2', status: 'done' }],
  changes: [['a subtask is reopened', 'stale', ({ subtasks }) => (subtasks[0].status = 'pending')]],
});

race('a query with a filter and no hint', {
  state: [{ number: 41, assignee: null }],
  tools: (tickets) => ({ query: () => ({ results: tickets }) }),
  before: [['query', { collection: 'tickets', filter: { number: 41 } }]],
  write: ['update', { collection: 'tickets', filter: { number: 41 }, update: { $set: { assignee: 'ada' } } }],
  changes: [['someone claims it', 'stale', ([ticket]) => (ticket.assignee = 'bo')]],
});

race('a label with no space after it', {
  state: { description: 'Keep results.' },
  tools: (task) => ({
    get_task: () => `## Task\n\n### Cache\n\n**Status:** open\n\n**Description:**${task.description}`,
  }),
  before: [['get_task', { taskId: 'T-1001' }]],
  write: ['update_task', { taskId: 'T-1001', description: 'Keep results. Use Redis.' }],
  changes: [['it is extended', 'stale', (task) => (task.description += ' Not for guests.')]],
});

test('a write whose result shows its target is not followed by a probe, once the first has ruled out a cache', async () => {
  const issue = { id: 'ISS-1001', title: 'Crash', body: 'one' };
  const tools = { get_issue: takes(['id'], () => issue), update_issue: (fields) => Object.assign(issue, fields) };
  const { call, probes } = await guarded(standIn(tools));
  await call('get_issue', { id: issue.id });
  const write = async (body) => outcome(await call('update_issue', { id: issue.id, body }));
  expect([await write('two'), probes.length, await write('three'), probes.length]).toEqual([
    'rechecked',
    2,
    'rechecked',
    3,
  ]);
  issue.body = 'theirs';
  expect(await write('four')).toBe('stale');
});

test('a recent read that has come to fail for good does not hold up an unlinked write', async () => {
  let error = '';
  const read = () => {
    if (error) throw new Error(error);
    return 'Ada leads';
  };
  const { call } = await guarded(standIn({ get_standings: read, reset_season: () => 'Done' }));
  await call('get_standings');
  error = 'Service temporarily unavailable';
  expect(outcome(await call('reset_season'))).toBe('unverified');
  error = 'Permission denied';
  expect(outcome(await call('reset_season'))).toBe('unlinked');
});
