// The shapes of graph, key-value, vector and document stores.
import { race, takes } from './script.js';

race('a statement in another language', {
  state: [
    { name: 'Ann', age: 30 },
    { name: 'Bob', age: 40 },
  ],
  tools: (people) => ({ read_cypher: () => people }),
  before: [['read_cypher', { query: 'MATCH (p:Person) RETURN p.name AS name, p.age AS age' }]],
  write: ['write_cypher', { query: "MATCH (p:Person {name: 'Ann'}) SET p.age = 31" }],
  quiet: 'unlinked',
  changes: [
    ['the record that it quotes changes', 'stale', (people) => (people[0].age = 35)],
    ['another changes', 'unlinked', (people) => (people[1].age = 41)],
  ],
});

race('a search and replace', {
  state: ['Title', 'The fee is 100', 'Goodbye'],
  tools: (lines) => ({ get_document_text: () => lines.join('\n') }),
  before: [['get_document_text', { filename: 'a.docx' }]],
  write: ['search_and_replace', { filename: 'a.docx', find_text: '100', replace_text: '120' }],
  changes: [
    ['it would hit a new line', 'stale', (lines) => lines.push('Meet in room 100')],
    ['another line changes', 'rechecked', (lines) => (lines[2] = 'Regards')],
  ],
});

for (const [title, tool, args, write] of [
  ["a hash's field", 'hgetall', {}, ['hset', { name: 'user:1', key: 'plan', value: 'gold' }]],
  ['a JSON path', 'json_get', { path: '$' }, ['json_set', { name: 'user:1', path: '$.plan', value: 'gold' }]],
]) {
  race(title, {
    state: { plan: 'trial', seats: '2' },
    tools: (user) => ({ [tool]: () => user }),
    before: [[tool, { name: 'user:1', ...args }]],
    write,
    changes: [
      ['it changes', 'stale', (user) => (user.plan = 'team')],
      ['another changes', 'rechecked', (user) => (user.seats = '9')],
    ],
  });
}

race('records that are given column by column', {
  state: { ids: ['d1', 'd2'], documents: ['First text', 'Second text'], embeddings: null, included: ['documents'] },
  tools: (all) => ({ get_documents: () => all }),
  before: [['get_documents', { collection_name: 'notes' }]],
  write: ['update_documents', { collection_name: 'notes', ids: ['d2'], documents: ['Second text, mended'] }],
  changes: [
    ['it changes', 'stale', ({ documents }) => (documents[1] = 'Their text')],
    ['another changes', 'rechecked', ({ documents }) => (documents[0] = 'Their text')],
  ],
});

race('a batch of records with fields', {
  state: [{ id: 'recA1b2c3', fields: { Name: 'Ladle', Qty: 1 } }],
  tools: (all) => ({ list_records: () => all }),
  before: [['list_records', { tableId: 'tbl12345' }]],
  write: ['update_records', { tableId: 'tbl12345', records: [{ id: 'recA1b2c3', fields: { Qty: 5 } }] }],
  changes: [
    ['that field changes', 'stale', ([{ fields }]) => (fields.Qty = 3)],
    ['it gains a note', 'rechecked', ([{ fields }]) => (fields.Notes = 'Ask Bo')],
  ],
});

race('moving a card', {
  state: [1, 2].map((pos) => ({ id: `c${pos}a2b3c4`, name: `Card ${pos}`, pos })),
  tools: (cards) => ({ list_cards: () => cards }),
  before: [['list_cards', {}]],
  write: ['move_card', { cardId: 'c2a2b3c4', listId: 'l2a2b3c4' }],
  changes: [['the card above it goes', 'rechecked', (cards) => cards.splice(0, 2, { ...cards[1], pos: 1 })]],
});

race('taking a member out of a group', {
  state: { name: 'ops', members: ['ann', 'bob'] },
  tools: (group) => ({ get_group: () => group }),
  before: [['get_group', { name: 'ops' }]],
  write: ['remove_group_member', { name: 'ops', user: 'bob' }],
  changes: [
    ['someone joins', 'rechecked', ({ members }) => members.push('cy')],
    ['the only other one leaves', 'stale', ({ members }) => members.shift()],
  ],
});

const tagged = (tickets, tag) => tickets.map(tag).join('');
const FORMATS = {
  XML: (all) =>
    `<tickets>${tagged(all, ({ id, status }) => `<ticket><id>${id}</id><status>${status}</status></ticket>`)}</tickets>`,
  'an HTML table': (all) =>
    `<table>${tagged(all, ({ id, status }) => `<tr><td>${id}</td><td>${status}</td></tr>`)}</table>`,
  'JavaScript objects': (all) => `[\n${tagged(all, ({ id, status }) => `  { id: ${id}, status: '${status}' },\n`)}]`,
  "a command's output": (all) => ({ stdout: JSON.stringify(all), stderr: '', exitCode: 0 }),
  'an unknown envelope': (all) => ({ found: all, url: 'http://desk.test' }),
  'JSON that is cut short': (all) => `${JSON.stringify([...all, { id: 99, status: 'open' }]).slice(0, -8)}...`,
};
for (const [format, print] of Object.entries(FORMATS)) {
  race(`a listing as ${format}`, {
    state: [7, 8].map((id) => ({ id, status: 'open' })),
    tools: (all) => ({ list_tickets: () => print(all) }),
    before: [['list_tickets', {}]],
    write: ['close_ticket', { id: 7 }],
    changes: [
      ['it changes', 'stale', (all) => (all[0].status = 'held')],
      ['another changes', 'rechecked', (all) => (all[1].status = 'held')],
    ],
  });
}

race('a vCard', {
  state: { tel: '555 0100', email: 'ann@example.test' },
  tools: (card) => ({ get_contact: () => `BEGIN:VCARD\nTEL;TYPE=work:${card.tel}\nEMAIL:${card.email}\nEND:VCARD` }),
  before: [['get_contact', { uid: 'abc-123456' }]],
  write: ['update_contact', { uid: 'abc-123456', email: 'ann@shop.test' }],
  changes: [
    ['that field changes', 'stale', (card) => (card.email = 'ann@home.test')],
    ['another changes', 'rechecked', (card) => (card.tel = '555 0199')],
  ],
});

const HTTP = { description: 'Perform an HTTP request' };
race('a PUT of one field, through a tool for each method', {
  state: { id: 1, subject: 'Cart', description: 'Empty', status: 'new', due_date: null, author: 'bo', priority: 2 },
  tools: (issue) => ({ browser_get: { ...HTTP, run: () => ({ issue }) }, browser_put: { ...HTTP, run: () => 'done' } }),
  before: [['browser_get', { url: 'http://desk.test/issues/1.json?include=journals' }]],
  write: ['browser_put', { url: 'http://desk.test/issues/1.json', value: '{"issue":{"subject":"The cart"}}' }],
  changes: [
    ['that field changes', 'stale', (issue) => (issue.subject = 'Basket')],
    ['another changes', 'rechecked', (issue) => (issue.due_date = '2031-03-04')],
  ],
});

race('an upload after a download', {
  state: { text: 'listen 80;\n' },
  tools: (file) => ({
    sftp_download: takes(['remotePath', 'profile'], () => file.text, { annotations: { readOnlyHint: true } }),
  }),
  before: [['sftp_download', { remotePath: '/srv/shop.conf' }]],
  write: ['sftp_upload', { remotePath: '/srv/shop.conf', content: 'listen 81;\n' }],
  changes: [['it gains a line', 'stale', (file) => (file.text += 'deny all;\n')]],
});

race('a command that removes a listed file', {
  state: { 'a.csv': 4 },
  tools: (sizes) => ({
    read_command: () => `total 4\n${tagged(Object.entries(sizes), ([name, size]) => `-rw-r--r-- ${size} ${name}\n`)}`,
  }),
  before: [['read_command', { command: 'ls -l /srv/exports' }]],
  write: ['run_command', { command: 'rm /srv/exports/a.csv' }],
  quiet: 'unlinked',
  changes: [
    ['it grows', 'stale', (sizes) => (sizes['a.csv'] = 900)],
    ['another arrives', 'unlinked', (sizes) => (sizes['b.csv'] = 9)],
  ],
});

race('a key inside a record is no field of a hash', {
  state: { name: 'db', data: { password: 'first' } },
  tools: (secret) => ({ get_secret: () => secret }),
  before: [['get_secret', { name: 'db' }]],
  write: ['set_secret', { name: 'db', key: 'password', value: 'third' }],
  changes: [['it changes', 'stale', ({ data }) => (data.password = 'second')]],
});

race('a record that is cut short after a whole list', {
  state: { id: 7, labels: [{ name: 'bug' }], status: 'open', comments: [{ body: 'It broke again today' }] },
  tools: (issue) => ({ get_issue: () => JSON.stringify(issue).slice(0, -9) }),
  before: [['get_issue', { id: 7 }]],
  write: ['update_issue', { id: 7, status: 'closed' }],
  changes: [['a field after that list changes', 'stale', (issue) => (issue.status = 'held')]],
});

race('a record with parts beside its data', {
  state: { data: { id: 7, status: 'open' }, lines: [{ sku: 'A-1', quantity: 1 }] },
  tools: (order) => ({ get_order: () => order }),
  before: [['get_order', { id: 7 }]],
  write: ['update_order', { id: 7, lines: [{ sku: 'A-1', quantity: 2 }] }],
  changes: [['such a part changes', 'stale', ({ lines }) => (lines[0].quantity = 5)]],
});

race('deleting a log of time', {
  state: { id: 5, hours: 2 },
  tools: (log) => ({ get_time_log: () => log }),
  before: [['get_time_log', { id: 5 }]],
  write: ['delete_time_log', { id: 5 }],
  changes: [['its hours change', 'stale', (log) => (log.hours = 6)]],
});

race('a block that names its record', {
  state: [
    { ID: 'web', Image: 'shop:1.4' },
    { ID: 'reports', Image: 'reports:2' },
  ],
  tools: (jobs) => ({ list_jobs: () => jobs }),
  before: [['list_jobs', {}]],
  write: ['run_job', { job_spec: 'job "web" {\n  image = "shop:1.5"\n}' }],
  quiet: 'allowed',
  changes: [
    ['it changes', 'stale', (jobs) => (jobs[0].Image = 'shop:1.6')],
    ['another changes', 'allowed', (jobs) => (jobs[1].Image = 'reports:3')],
  ],
});

race('a command in a folder whose name has digits', {
  state: { current: '1.5.0' },
  tools: (links) => ({ read_command: () => `/srv/shop-2031:\nlrwxrwxrwx current -> releases/${links.current}\n` }),
  before: [['read_command', { command: 'ls -l /srv/shop-2031' }]],
  write: ['run_command', { command: 'cd /srv/shop-2031 && ln -sfn releases/1.4.0 current' }],
  quiet: 'unlinked',
  changes: [['a release is deployed', 'stale', (links) => (links.current = '1.5.1')]],
});
