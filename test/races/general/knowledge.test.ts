import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { guarded } from '../../support/gate.js';
import { standIn } from '../../support/stand-in.js';
import { found, outcome, race, takes } from './script.js';

const state = {
  'D-1': { id: 'D-1', title: 'One', body: 'a', version: 1 },
  'D-2': { id: 'D-2', title: 'Two', body: 'b', version: 1 },
};
const update = (docs, { id, ...fields }) =>
  Object.assign(docs[id], fields, { version: docs[id].version + 1 }) && 'saved';
const tools = (docs) => ({
  list_docs: () => Object.values(docs),
  get_doc: takes(['id'], ({ id }) => found(docs[id])),
  update_doc: (args) => update(docs, args),
  create_doc: (args) => {
    docs['D-3'] = { id: 'D-3', ...args, version: 1, views: 0 };
    return { id: 'D-3' };
  },
});
const edit = (id, body) => ['update_doc', { id, body }];
const theirs =
  (id, field = 'body') =>
  (docs) =>
    update(docs, { id, [field]: 'theirs' });

for (const read of [['get_doc', { id: 'D-1' }], ['list_docs']]) {
  race(`a scope's own write is knowledge, after ${read[0]}`, {
    state,
    tools,
    before: [read, edit('D-1', 'mine')],
    write: edit('D-1', 'mine again'),
    changes: [['someone writes in between', 'stale', theirs('D-1')]],
  });
}

race('what already differed stays stale through an own write', {
  state,
  tools,
  before: [['list_docs'], theirs('D-2'), edit('D-1', 'mine')],
  write: edit('D-2', 'mine'),
  quiet: 'stale',
  changes: [],
});

race('a write is remembered though nothing was read', {
  state,
  tools,
  before: [edit('D-1', 'mine')],
  write: edit('D-1', 'mine again'),
  changes: [
    ['what it wrote is changed', 'stale', theirs('D-1')],
    ['a field that the agent never saw is changed', 'rechecked', theirs('D-1', 'title')],
  ],
});

race('what the agent created is remembered', {
  state,
  tools,
  before: [['create_doc', { title: 'Three', body: 'mine' }]],
  write: edit('D-3', 'from memory'),
  changes: [['someone edits it', 'stale', theirs('D-3')]],
});

race('the effect of an own write on a linked record is knowledge too', {
  state: { order: { order_id: 'O-1', wallet_id: 'W-1', total: 30 }, wallet: { wallet_id: 'W-1', credit: 5 } },
  tools: (shop) => ({
    get_order: () => shop.order,
    get_wallet: () => shop.wallet,
    cancel_order: () => (shop.wallet.credit += shop.order.total),
  }),
  before: [
    ['get_wallet', { wallet_id: 'W-1' }],
    ['get_order', { order_id: 'O-1' }],
    ['cancel_order', { order_id: 'O-1' }],
  ],
  write: ['create_order', { wallet_id: 'W-1' }],
  changes: [['someone else spends from it', 'stale', (shop) => shop.wallet.credit--]],
});

const show = (data) => {
  for (const args of data.queue.splice(0)) update(data.docs, args);
};
const lagging = {
  state: { docs: state, queue: [] },
  tools: (data) => ({
    get_doc: ({ id }) => data.docs[id],
    update_doc: (args) => data.queue.push(args),
    publish_doc: ({ id }) => data.queue.push({ id, published: true }),
  }),
  write: edit('D-1', 'last'),
};
race('a server that shows a write late', {
  ...lagging,
  before: [['get_doc', { id: 'D-1' }], edit('D-1', 'mine')],
  quiet: 'cached',
  changes: [
    ['the write shows', 'cached', show],
    ['a third value shows', 'stale', ({ docs }) => theirs('D-1')(docs)],
    ['another field changes first', 'stale', ({ docs }) => theirs('D-1', 'owner')(docs)],
  ],
});

race('two late writes in a row', {
  ...lagging,
  before: [['get_doc', { id: 'D-1' }], edit('D-1', 'mine'), show, edit('D-1', 'mine again')],
  quiet: 'cached',
  changes: [['the second shows', 'cached', show]],
});

race('a late write whose outcome cannot be told', {
  ...lagging,
  before: [
    ['get_doc', { id: 'D-1' }],
    ['publish_doc', { id: 'D-1' }],
  ],
  changes: [['something shows', 'unverified', show]],
});

const filler = 'x'.repeat(40_000);
for (const read of [['get_doc', { id: 'D-1' }], ['list_docs']]) {
  race(`past the size cap, the check of ${read[0]} survives on digests`, {
    state,
    limits: { observedBytes: 40_000 },
    tools: (docs) => {
      const padded = (doc) => ({ ...doc, filler, at: new Date().toISOString(), request_id: randomUUID() });
      return {
        ...tools(docs),
        get_doc: ({ id }) => padded(docs[id]),
        list_docs: () => Object.values(docs).map(padded),
      };
    },
    before: [read, edit('D-1', 'mine')],
    write: edit('D-1', 'mine again'),
    changes: [
      ['it changes', 'stale', theirs('D-1')],
      ['another changes', 'rechecked', theirs('D-2')],
    ],
  });
}

race('a record far down a long list', {
  state: Array.from({ length: 3000 }, (_, i) => ({ id: `N-${i}`, text: 'a' })),
  tools: (notes) => ({ list_notes: () => notes, get_tag: ({ id }) => ({ id }) }),
  before: [['list_notes'], ...Array.from({ length: 20 }, (_, id) => ['get_tag', { id }])],
  write: ['delete_note', { id: 'N-2900' }],
  changes: [['it changes', 'stale', (notes) => (notes[2900].text = 'b')]],
});

const cells = Array.from({ length: 144 }, (_, i) => ['get_cell', { row: i % 12, column: Math.floor(i / 12) }]);
race('one read among many that share each of its arguments', {
  state: {},
  tools: (grid) => ({ get_cell: ({ row, column }) => ({ value: grid[`${row},${column}`] ?? 0 }) }),
  before: cells,
  write: ['set_cell', { row: 1, column: 2, value: 9 }],
  changes: [
    ['it changes', 'stale', (grid) => (grid['1,2'] = 1)],
    ['its mirror image changes', 'rechecked', (grid) => (grid['2,1'] = 1)],
  ],
});

test('a write makes as many probes after 300 reads as after one', async () => {
  const agent = await guarded(
    standIn({ get_doc: ({ id }) => ({ id, owner_id: 'ann_4411' }), update_doc: () => 'saved' }),
  );
  const probesOf = async (reads) => {
    for (let i = 0; i < reads; i++) await agent.call('get_doc', { id: `D-${i}` });
    agent.probes.length = 0;
    expect(outcome(await agent.call(...edit('D-0', `after ${reads}`)))).toBe('rechecked');
    return agent.probes.length;
  };
  expect(await probesOf(1)).toBe(await probesOf(300));
});

test('a balance that keeps moving is never noise', async () => {
  let balance = 100;
  const agent = await guarded(
    standIn({ get_account: ({ id }) => ({ id, balance: balance-- }), close_account: () => 'closed' }),
  );
  await agent.call('get_account', { id: 'A-1' });
  const refused = await agent.call('close_account', { id: 'A-1' });
  expect(outcome(refused)).toBe('stale');
  expect(refused.text).toMatch(/- ?balance: 100\n.*\+ ?balance: 99/);
});

test('two agents that add one to a counter at the same moment never lose an update', async () => {
  const store = { n: 0 };
  const gate = await guarded(standIn({ get: ({ key }) => store[key], set: ({ key, value }) => (store[key] = value) }));
  const addOne = async (agent) => {
    const value = Number((await agent('get', { key: 'n' })).text) + 1;
    if ((await agent('set', { key: 'n', value })).isError) await addOne(agent);
  };
  await Promise.all(
    ['a', 'b', 'c'].map(async (name) => {
      for (let i = 0; i < 5; i++) await addOne(gate.as(name));
    }),
  );
  expect(store.n).toBe(15);
});

race('a line that an older write of its own lacked', {
  state: { id: 'N-1001', body: 'One\nTwo' },
  tools: (note) => ({ get_note: () => note, update_note: ({ body }) => Object.assign(note, { body }) && 'Saved' }),
  before: [
    ['get_note', { id: 'N-1001' }],
    ['update_note', { id: 'N-1001', body: 'First draft\nSecond draft', title: 'Drafts' }],
    ['update_note', { id: 'N-1001', body: 'First line\nSecond line' }],
  ],
  write: ['update_note', { id: 'N-1001', body: 'First line\nSecond line\nThird line' }],
  changes: [['someone takes it out', 'stale', (note) => (note.body = 'First line')]],
});

race('a write that a rate limit turned away in plain words', {
  state: { id: 'N-1001', title: 'Old' },
  tools: (note) => ({
    get_note: () => (note.busy-- === 0 ? found(undefined, '503 Service Unavailable') : { ...note, busy: undefined }),
    update_note: () => Object.assign(note, { busy: 0 }) && { message: 'API rate limit exceeded. Try again later.' },
  }),
  before: [['get_note', { id: 'N-1001' }], ['update_note', { id: 'N-1001', title: 'New' }], (note) => (note.busy = -1)],
  write: ['delete_note', { id: 'N-1001' }],
  changes: [['someone gives it that title', 'stale', (note) => (note.title = 'New')]],
});

race('a write that could not be read back is still known', {
  state: { doc: { id: 'D-1', title: 'One', status: 'draft' }, failing: false },
  tools: (world) => ({
    get_doc: takes(['id'], () => {
      if (!world.failing) return world.doc;
      world.failing = false;
      throw new Error('503 Service Unavailable');
    }),
    update_doc: (args) => {
      world.failing = args.status === 'blocked';
      return Object.assign(world.doc, args) && 'saved';
    },
  }),
  before: [
    ['get_doc', { id: 'D-1' }],
    ['update_doc', { id: 'D-1', title: 'First', status: 'open' }],
    ['update_doc', { id: 'D-1', status: 'blocked' }],
  ],
  write: ['add_comment', { id: 'D-1', text: 'Waiting for the parts.' }],
  changes: [['someone puts back what it wrote before', 'stale', ({ doc }) => (doc.status = 'open')]],
});

race('a write that lists the records which it changed', {
  state: { 'a.md': 'tags: draft', 'b.md': 'tags: draft' },
  tools: (notes) => ({
    read_note: takes(['path'], ({ path }) => ({ path, content: notes[path] })),
    rename_tag: () => {
      for (const path in notes) notes[path] = 'tags:\n  - writing';
      return { updated: Object.keys(notes).map((path) => ({ path, replacements: 1 })) };
    },
  }),
  before: [
    ['read_note', { path: 'a.md' }],
    ['rename_tag', { old_tag: 'draft', new_tag: 'writing' }],
  ],
  write: ['delete_note', { path: 'a.md' }],
  changes: [['someone adds to one of them', 'stale', (notes) => (notes['a.md'] += '\nKeep this.')]],
});

race("counts that the agent's own write has moved", {
  state: { delayed: 2 },
  tools: (counts) => ({
    get_job_counts: ({ queue }) => ({ queue, ...counts }),
    promote_job: () => counts.delayed-- && 'promoted',
  }),
  before: [
    ['get_job_counts', { queue: 'mail' }],
    ['promote_job', { jobId: 'J-1001' }],
  ],
  write: ['resume_queue', { queue: 'mail' }],
  quiet: 'allowed',
  changes: [],
});

test('a stamp that moved is not put down to an own write that could not be read back, if a text is replaced unseen', async () => {
  const issue = { id: 'I-1001', title: 'Bell', updated_at: '2031-03-04T09:00:00Z' };
  let fails = false;
  const { call } = await guarded(
    standIn({
      list_issues: () => {
        if (fails) throw new Error('503 Service Unavailable');
        return [issue];
      },
      update_issue: () => {
        issue.updated_at = '2031-03-04T09:05:00Z';
        fails = true;
        return 'done';
      },
    }),
  );
  await call('list_issues', {});
  await call('update_issue', { id: 'I-1001', labels: ['bug'] });
  fails = false;
  issue.updated_at = '2031-03-04T09:10:00Z';
  expect(outcome(await call('update_issue', { id: 'I-1001', body: 'Mine' }))).toBe('stale');
});

test('a refusal that showed one line go does not stand for another that goes later', async () => {
  const doc = { id: 'D-1001', body: 'first line\nsecond line\nthird line\nlast line' };
  const { call } = await guarded(
    standIn({ get_doc: () => doc, update_doc: ({ body }) => Object.assign(doc, { body }) && 'saved' }),
  );
  const write = async (body) => outcome(await call('update_doc', { id: doc.id, body }));
  await call('get_doc', { id: doc.id });
  doc.body = 'second line\nthird line\nlast line';
  expect(await write('first line\nsecond line\nthird line\nlast line\nmine')).toBe('stale');
  expect(await write('second line\nthird line\nlast line\nmine')).toBe('rechecked');
  doc.body = 'third line\nlast line\nmine';
  expect(await write('third line\nlast line\nmine')).toBe('stale');
});
