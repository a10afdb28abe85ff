// Which changes in a record matter to which write.
import { found, race } from './script.js';

const PRODUCT = {
  id: 'P-1001',
  name: 'Ladle',
  status: 'active',
  price: 20,
  stock: 10,
  shelf: 'A1',
  color: 'red',
  tags: [],
};
const shop = {
  state: { ...PRODUCT, description: 'Steel.' },
  tools: (product) => ({ get_product: () => product }),
  before: [['get_product', { id: 'P-1001' }]],
};
const sets = (outcome, fields) => [JSON.stringify(fields), outcome, (record) => Object.assign(record, fields)];

race('a new price', {
  ...shop,
  write: ['update_product', { id: 'P-1001', price: 18 }],
  changes: [
    ...[{ price: 25 }, { status: 'withdrawn' }, { stock: 0 }, { tags: ['do-not-touch'] }].map((each) =>
      sets('stale', each),
    ),
    ...[{ shelf: 'C4' }, { name: 'Big ladle' }, { tags: ['kitchen'] }, { description: 'Iron.' }].map((each) =>
      sets('rechecked', each),
    ),
  ],
});

race('a removal', {
  ...shop,
  write: ['delete_product', { id: 'P-1001' }],
  changes: [
    sets('stale', { tags: ['kitchen'] }),
    sets('stale', { description: 'Iron.' }),
    sets('rechecked', { color: 'blue' }),
  ],
});

race('an order of one', {
  ...shop,
  write: ['create_order', { product_id: 'P-1001', quantity: 1 }],
  changes: [sets('stale', { stock: 0 }), sets('stale', { price: 25 }), sets('rechecked', { stock: 40 })],
});

race('an order of more than there is', {
  ...shop,
  write: ['create_order', { product_id: 'P-1001', quantity: 50 }],
  changes: [sets('stale', { stock: 60 })],
});

for (const [tag, outcome] of [
  ['approved', 'stale'],
  ['kitchen', 'rechecked'],
]) {
  race(`the tag ${tag}`, {
    ...shop,
    write: ['add_tags', { product_id: 'P-1001', tags: [tag] }],
    changes: [sets(outcome, { price: 25 })],
  });
}

race('a new street', {
  state: { id: 'U-1001', street: '1 Pier Road', city: 'Leeds', phone: '555 0100' },
  tools: (user) => ({ get_user: () => user }),
  before: [['get_user', { id: 'U-1001' }]],
  write: ['update_user', { id: 'U-1001', street: '9 Mill Lane' }],
  changes: [sets('stale', { city: 'York' }), sets('rechecked', { phone: '555 0199' })],
});

const IDEAS = `Ideas for the summer outing. Everyone should vote before Friday, and bring their families along.
Hiking through ancient forests, sailing around nearby islands, cooking lessons with local chefs, or museum visits.
101,Bakery
`;
race('an append', {
  state: { text: IDEAS },
  tools: (file) => ({ read_file: () => file.text }),
  before: [['read_file', { path: 'list.txt' }]],
  write: ['append_file', { path: 'list.txt', content: '102,Garage\n' }],
  changes: [
    ['another line is appended', 'rechecked', (file) => (file.text += '103,Florist\n')],
    ['a line takes the same number', 'stale', (file) => (file.text += '102,Florist\n')],
    ['it becomes another document', 'stale', (file) => (file.text = 'Salary review\nConfidential\n')],
  ],
});

race('a line that the agent wrote', {
  state: { id: 'N-1001', body: 'First line\nSecond line' },
  tools: (note) => ({ get_note: () => note, update_note: ({ body }) => Object.assign(note, { body }) && 'Saved' }),
  before: [
    ['get_note', { id: 'N-1001' }],
    ['update_note', { id: 'N-1001', body: 'First line\nSecond line\nA rash promise' }],
  ],
  write: ['update_note', { id: 'N-1001', body: 'First line\nSecond line\nA rash promise\nMore' }],
  changes: [['someone takes it out', 'stale', (note) => (note.body = 'First line\nSecond line')]],
});

race('two orders that were paid with one card', {
  state: Object.fromEntries(['W-1001', 'W-1002'].map((id) => [id, { id, payment_id: 'card_4111', status: 'open' }])),
  tools: (orders) => ({ get_order: ({ order_id: id }) => found(orders[id]), update_order: () => 'Saved' }),
  before: [
    ['get_order', { order_id: 'W-1001' }],
    ['get_order', { order_id: 'W-1002' }],
    ['update_order', { order_id: 'W-1001', payment_id: 'card_4111' }],
  ],
  write: ['cancel_order', { order_id: 'W-1002' }],
  changes: [['the second goes', 'stale', (orders) => delete orders['W-1002']]],
});

const todo = {
  state: { id: 'T-1001', name: 'Send the invoice', due: '2031-03-04', children: [] },
  tools: (task) => ({ list_tasks: () => [task] }),
  before: [['list_tasks', {}]],
};
const POSTPONED = { due: '2031-03-09' };
race('a completion', { ...todo, write: ['complete_task', { id: 'T-1001' }], changes: [sets('rechecked', POSTPONED)] });
race('a cancellation', { ...todo, write: ['cancel_task', { id: 'T-1001' }], changes: [sets('stale', POSTPONED)] });
race('a removal by a switch', {
  ...todo,
  write: ['update_task', { id: 'T-1001', delete: true }],
  changes: [sets('stale', { children: ['T-1002'] })],
});

race('a short text under a name that the record lacks', {
  state: { id: 'P-1001', title: 'Launch', text: 'Ship in May.' },
  tools: (page) => ({ get_page: () => page }),
  before: [['get_page', { id: 'P-1001' }]],
  write: ['update_page', { id: 'P-1001', new_str: 'Ship in June.' }],
  changes: [sets('stale', { text: 'Ship in May.\nLegal must sign.' })],
});

race('a record that is shown under its title', {
  state: { title: 'Cache the results', status: 'pending', description: 'For a minute.' },
  tools: (task) => ({
    get_task: () =>
      `## Task\n\n### ${task.title}\n\n**ID:** T-1001\n\n**Status:** ${task.status}\n\n**Description:** ${task.description}`,
  }),
  before: [['get_task', { id: 'T-1001' }]],
  write: ['update_task', { id: 'T-1001', description: 'For a minute. Use Redis.' }],
  changes: [sets('rechecked', { title: 'Cache results' }), sets('stale', { description: 'For an hour.' })],
});

for (const [tag, outcome] of [
  ['draft', 'stale'],
  ['kitchen', 'rechecked'],
]) {
  race(`taking off the tag ${tag}`, {
    ...shop,
    write: ['remove_tags', { product_id: 'P-1001', tags: [tag] }],
    changes: [sets(outcome, { description: 'Not ready.' })],
  });
}

race('a new size, after a listing that shows none', {
  state: { name: 'checkout', status: 'Active' },
  tools: (service) => ({ list_services: () => [service, { name: 'cart', status: 'Active' }] }),
  before: [['list_services', {}]],
  write: ['scale_service', { name: 'checkout', replicas: 2 }],
  quiet: 'not-read',
  changes: [sets('stale', { status: 'Stopped' })],
});

const members = {
  state: [
    { _id: 'a1', card: 'M-301', fine: 12, stock: 9 },
    { _id: 'a2', card: 'M-302', fine: 30, stock: 9 },
    { _id: 'a3', card: 'M-303', fine: 0, stock: 9 },
  ],
  tools: (all) => ({
    find: ({ filter, limit }) =>
      all
        .filter(({ card }) => card === (filter.card ?? card))
        .sort((a, b) => b.fine - a.fine)
        .slice(0, limit),
  }),
  before: [['find', { collection: 'members', filter: {}, limit: 2 }]],
  quiet: 'allowed',
};
const updates = (update) => ['update_many', { collection: 'members', filter: { card: 'M-301' }, update }];
race('waiving a fine by subtracting it', {
  ...members,
  write: updates({ $inc: { fine: -12 } }),
  changes: [
    ['it is paid', 'stale', (all) => (all[0].fine = 0)],
    ['the record slides off the page', 'allowed', (all) => (all[2].fine = 99)],
  ],
});
race('taking from the stock', {
  ...members,
  write: updates({ $inc: { stock: -5 } }),
  changes: [
    ['enough is left', 'allowed', (all) => (all[0].stock = 7)],
    ['too little is left', 'stale', (all) => (all[0].stock = 4)],
  ],
});

race('a record whose type is that of its siblings', {
  state: ['Paper mill', 'Ink works'].map((name) => ({ name, entityType: 'supplier', facts: ['Local'] })),
  tools: (entities) => ({ list_entities: () => entities }),
  before: [['list_entities', {}]],
  write: ['put_entity', { name: 'Paper mill', entityType: 'supplier', facts: ['Local', 'Takes returns'] }],
  changes: [
    ['it changes', 'stale', (entities) => entities[0].facts.push('Closed')],
    ['a sibling changes', 'rechecked', (entities) => entities[1].facts.push('Closed')],
  ],
});

race('an end that slides with its stamp', {
  state: { id: 'A-1001', state: 'firing', endsAt: '2031-03-04T10:00:00Z', updatedAt: '2031-03-04T09:00:00Z' },
  tools: (alert) => ({ get_alert: () => alert }),
  before: [['get_alert', { id: 'A-1001' }]],
  write: ['silence_alert', { id: 'A-1001', duration: '4h' }],
  changes: [
    [
      'it is sent again',
      'rechecked',
      (alert) => Object.assign(alert, { endsAt: '2031-03-04T10:05:00Z', updatedAt: '2031-03-04T09:05:00Z' }),
    ],
    [
      'its end is moved',
      'stale',
      (alert) => Object.assign(alert, { endsAt: '2031-03-04T12:00:00Z', updatedAt: '2031-03-04T09:05:00Z' }),
    ],
  ],
});
