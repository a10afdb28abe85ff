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
