// One tracker, as different APIs spell its records and its writes.
import { found, race, takes } from './script.js';

const task = (n, title, owner) => ({ n, title, owner, status: 'open', text: 'As agreed', labels: ['ui'], edits: 0 });
const state = [task(41, 'Paint the fence', 'ann'), task(42, 'Fix the bell', 'bo')];
const plain = ({ n, title, owner, status, text, labels }) => ({
  id: n,
  title,
  owner,
  status,
  description: text,
  labels,
});
const change = (place, fields) => (all) => Object.assign(all[place], fields, { edits: all[place].edits + 1 });
const uuid = (n) => `1f3a0c2e-5b7d-4e90-8a10-0c9d7e6f5a${n}`;

/** Each gives a task to someone, after a listing. */
const listings = {
  'a second id': {
    show: (all) => all.map((each) => ({ ...plain(each), id: uuid(each.n), shortcut: `ENG-${each.n}` })),
    write: { id: 'ENG-42', owner: 'cy' },
  },
  'the end of a long id': {
    show: (all) => all.map((each) => ({ ...plain(each), id: `gid://shop/Task/${each.n}` })),
    write: { id: '42', owner: 'cy' },
  },
  'an index that is its number': {
    show: (all) => all.map((each) => ({ ...plain(each), id: 900 + each.n, number: each.n })),
    write: { index: 42, owner: 'cy' },
  },
  'a heading for each record': {
    show: (all) =>
      all.map(({ n, title, owner }, i) => `## ${i + 1}. ${title} (T-${n})\n\n- **Owner**: ${owner}\n`).join('\n'),
    write: { id: 'T-42', owner: 'cy' },
  },
  'bullets, of which one has an empty field': {
    show: (all) => all.map(({ n, title, owner }) => `- ${title} (id: "T-${n}")\n  Due: \n  Owner: ${owner}`).join('\n'),
    write: { id: 'T-42', owner: 'cy' },
  },
  'a batch under the name of its records': {
    show: (all) => ({ tasks: all.map(plain), appliedFilters: {} }),
    write: { tasks: [{ id: 42, owner: 'cy' }] },
  },
};
for (const [title, { show, write }] of Object.entries(listings))
  race(`a listing with ${title}`, {
    state,
    tools: (all) => ({ list_tasks: () => show(all) }),
    before: [['list_tasks', {}]],
    write: ['update_task', write],
    changes: [
      ['it is given to another', 'stale', change(1, { owner: 'di' })],
      ['a sibling is given to another', 'rechecked', change(0, { owner: 'di' })],
      ['a task comes before it', 'rechecked', (all) => all.unshift(task(43, 'Order tea', 'ann'))],
    ],
  });

/** Each gives a task to someone, after a read of it. */
const records = {
  'a link made of its title': { show: (one) => ({ ...plain(one), url: `/42/${one.title.replaceAll(' ', '-')}` }) },
  'a stamp with parts': { show: (one) => ({ ...plain(one), updatedBy: { id: `u${one.edits}` } }) },
  'a wrapper beside a hint': { show: (one) => ({ data: { task: plain(one) }, hint: 'Use update_task' }) },
  'all on one line': {
    show: (one) => `Task(id=42, title='${one.title}', status='${one.status}', owner='${one.owner}')`,
  },
  'typed values': {
    show: ({ title, owner, status }) => ({
      id: { N: '42' },
      title: { S: title },
      owner: { S: owner },
      status: { S: status },
    }),
  },
  'a field beside its value': { write: { id: 42, field: 'owner', value: 'cy' } },
  'a patch': { write: { id: 42, patch: [{ op: 'replace', path: '/owner', value: 'cy' }] } },
  'a value with parts': { write: { id: 42, properties: { owner: { people: [{ name: 'cy' }] } } } },
};
for (const [title, { show = plain, write = { id: 42, owner: 'cy' } }] of Object.entries(records))
  race(`a record with ${title}`, {
    state,
    tools: (all) => ({ get_task: () => show(all[1]) }),
    before: [['get_task', { id: 42 }]],
    write: ['update_task', write],
    changes: [
      ['it is given to another', 'stale', change(1, { owner: 'di' })],
      ['it is closed', 'stale', change(1, { status: 'closed' })],
      ['it is renamed', 'rechecked', change(1, { title: 'Fix the door bell' })],
    ],
  });

race('a card', {
  state: { id: 'C-1001', desc: 'As agreed', idList: 'L-1', badges: { description: true } },
  tools: (card) => ({ get_card: () => card }),
  before: [['get_card', { cardId: 'C-1001' }]],
  write: ['update_card', { cardId: 'C-1001', description: 'In green' }],
  changes: [
    ['its text changes under a shorter name', 'stale', (card) => (card.desc = 'In blue')],
    ['it moves to another list', 'stale', (card) => (card.idList = 'L-2')],
  ],
});

race('one tool for all tasks', {
  state,
  tools: (all) => ({ tasks: ({ action }) => (action === 'get' ? `Task #42: Fix the bell\n\n${all[1].text}` : 'done') }),
  before: [['tasks', { action: 'get', id: 42 }]],
  write: ['tasks', { action: 'delete', id: 42 }],
  changes: [['its text changes', 'stale', change(1, { text: 'Keep this' })]],
});

race('a search that is sent as a POST, and so is not repeated', {
  state,
  tools: (all) => ({
    post_database_query: () => ({ results: all.map((each) => ({ ...plain(each), id: uuid(each.n) })) }),
    get_page: takes(['page_id'], ({ page_id }) => ({
      ...plain(found(all.find(({ n }) => uuid(n) === page_id))),
      id: page_id,
    })),
  }),
  before: [['post_database_query', {}]],
  write: ['update_page', { page_id: uuid(42), labels: ['ui', 'web'] }],
  changes: [['its labels change', 'stale', change(1, { labels: [] })]],
});

race('writes of which some answer with the record in its wrapper', {
  state: { id: 42, subject: 'Bell', status: 'open', comments: 0 },
  tools: (ticket) => ({
    get_ticket: takes(['id'], () => ({ ticket })),
    update_ticket: ({ comment, ...fields }) =>
      comment ? ++ticket.comments : { ticket: Object.assign(ticket, fields) },
  }),
  before: [
    ['get_ticket', { id: 42 }],
    ['update_ticket', { id: 42, subject: 'Door bell' }],
    ['update_ticket', { id: 42, comment: 'On my way' }],
  ],
  write: ['update_ticket', { id: 42, status: 'solved' }],
  changes: [['it is put on hold', 'stale', (ticket) => (ticket.status = 'hold')]],
});

for (const table of ['entity', 'collection'])
  race(`a row that refers to one of another ${table}`, {
    state: [1, 2].map((id) => ({ id, status: 'open' })),
    tools: (classes) => ({ read_many: () => ({ data: classes }) }),
    before: [['read_many', { [table]: 'classes', where: { status: 'open' } }]],
    write: ['insert', { [table]: 'bookings', json: { member: 1, class: 2, status: 'paid' } }],
    changes: [
      ['that one is cancelled', 'stale', (classes) => (classes[1].status = 'cancelled')],
      ['another is cancelled', 'rechecked', (classes) => (classes[0].status = 'cancelled')],
    ],
  });

race('a task that holds a command, after a read of its last result', {
  state: { task: { id: 'T-1001', description: '', command: 'backup --keep 7' }, output: '412 MB' },
  tools: (all) => ({
    get_task: () => all.task,
    get_task_result: () => ({ task_id: 'T-1001', output: all.output, exit_code: 0 }),
  }),
  before: [
    ['get_task', { id: 'T-1001' }],
    ['get_task_result', { id: 'T-1001' }],
  ],
  write: ['update_task', { id: 'T-1001', command: 'backup --keep 30' }],
  changes: [
    ['its command changes', 'stale', ({ task }) => (task.command = 'backup --keep 1')],
    ['it gets a description', 'rechecked', ({ task }) => (task.description = 'Owned by platform')],
    ['it runs again', 'rechecked', (all) => (all.output = '413 MB')],
  ],
});

const flows = ['heating', 'garden'].map((id) => ({ id, type: 'tab', disabled: false }));
race('a list that is posted whole', {
  state: flows,
  tools: (all) => ({ list_flows: () => all }),
  before: [['list_flows', {}]],
  write: ['post_flows', { body: flows }],
  changes: [['it gains a member', 'stale', (all) => all.push({ id: 'door', type: 'tab', disabled: false })]],
});

const notes = {
  state: [{ id: uuid(41), key: 'plan', value: 'Ship it', category: 'decision', priority: 'normal' }],
  tools: (all) => ({ context_get: () => ({ items: all, pagination: { total: all.length } }) }),
};
race('a record that comes as a list of one', {
  ...notes,
  before: [['context_get', { key: 'plan' }]],
  write: ['context_batch_update', { updates: [{ key: 'plan', value: 'Ship it in May' }] }],
  changes: [
    ['its value changes', 'stale', (all) => (all[0].value = 'Hold it')],
    ['its priority changes', 'rechecked', (all) => (all[0].priority = 'high')],
  ],
});
race('a new key, after a look at its category', {
  ...notes,
  before: [['context_get', { category: 'decision' }]],
  write: ['context_save', { key: 'tokens', value: 'They last an hour', category: 'decision' }],
  changes: [
    ['that key is saved', 'stale', (all) => all.push({ ...all[0], id: uuid(42), key: 'tokens' })],
    ['another is saved', 'rechecked', (all) => all.push({ ...all[0], id: uuid(42), key: 'images' })],
  ],
});

race('a label, after a listing of issues and one of labels', {
  state: [6, 7].map((number) => ({ id: 900 + number, number, state: 'open', user: { id: 2 }, labels: [] })),
  tools: (all) => ({ issue__list: () => all, issue_label__list: () => [{ id: 4, name: 'low' }] }),
  before: [
    ['issue_label__list', { owner: 'ada', repo: 'shop' }],
    ['issue__list', { owner: 'ada', repo: 'shop', state: 'open' }],
  ],
  write: ['issue__add_labels', { owner: 'ada', repo: 'shop', index: 6, labels: ['low'] }],
  changes: [['the issue is closed', 'stale', (all) => (all[0].state = 'closed')]],
});
