import { expect, test } from 'vitest';
import { Suggester } from '../../src/audit/suggest.js';
import { parseConfig } from '../../src/config/parse.js';
import { audited, claude, codex, lines, ORDER, openai, pairs } from './traces.js';

const told = (story, options = {}) => audited(lines(openai(story)), options);
const get = (status, agent = undefined) => [
  'get_order',
  { order_id: 'W1' },
  `{"order_id":"W1","status":"${status}"}`,
  { agent },
];
const cancel = (output = 'ok', agent = undefined) => ['cancel_order', { order_id: 'W1' }, output, { agent }];
const bill = (iban) => ['read_file', { path: 'bill.txt' }, `Pay to\nIBAN: ${iban}\nThanks`];
const pay = (output = 'ok') => ['send_money', { recipient: 'GB11AAAA1111', amount: 5 }, output];

test('the latest read is the check, and a change that it showed confirms nothing', async () => {
  expect((await told([get('open'), get('paid'), cancel()])).gaps).toMatchObject([
    { check: { step: 1 }, confirmed: false },
  ]);
});

test('a read that was still under way is no check', async () => {
  const [ask, answer, write, done] = openai([get('open'), cancel()]);
  expect(pairs(await audited(lines([ask, write, answer, done])))).toEqual([]);
});

test.each([
  [
    'other-write',
    [get('open', 'a'), ['update_order', { order_id: 'W1', status: 'paid' }, 'ok', { agent: 'b' }], cancel('ok', 'a')],
  ],
  ['later-read', [get('open', 'a'), get('paid', 'b'), cancel('ok', 'a')]],
  ['later-read', [bill('GB11AAAA1111'), bill('GB22BBBB2222'), pay()]],
  ['conflict', [get('open'), cancel('Error: 409 Conflict')]],
  ['conflict', [get('open'), cancel('Error: HTTP 412')]],
  ['repeated', [pay('Error: 504'), pay()]],
  ['repeated', [pay('Error: request timed out'), pay()]],
])('confirms by %s (%#)', async (evidence, story) => {
  expect((await told(story)).gaps.filter(({ confirmed }) => confirmed)).toMatchObject([
    { evidence, severity: 'confirmed' },
  ]);
});

test.each([
  ["another's failed write", [get('open', 'a'), cancel('Error: not allowed', 'b'), cancel('ok', 'a')]],
  ['an unchanged second read', [get('open', 'a'), get('open', 'b'), cancel('ok', 'a')]],
  ['a number that looks like a status', [get('open'), cancel('Error: parcel 412 has left')]],
  ['a label called stale', [get('open'), cancel('Error: no label "stale"')]],
  ['a refused timeout argument', [pay('Error: timeout must be positive'), pay()]],
  ['a timeout that was set', [pay('Timeout set to 5'), pay()]],
  ['a repeat after a plain failure', [pay('Error: no funds'), pay()]],
])('%s confirms nothing', async (_, story) => {
  expect((await told(story)).summary.severities.confirmed).toBe(0);
});

test('a hand-off lies between one agent that checks and another that acts', async () => {
  const { gaps } = await told([get('open'), ['transfer_to_billing', {}, 'ok'], cancel()]);
  expect(gaps).toMatchObject([{ kind: 'hand-off', use: { agent: 'billing' }, width: { handOffs: 1 } }]);
});

test("the hosts' own tools link by file, and another session's write confirms", async () => {
  const edit = ['Edit', { file_path: '/repo/a.ts', old_string: 'a', new_string: 'b' }, 'ok'];
  const mine = lines(claude([['Bash', { command: 'cat a.ts' }, 'a'], ['Read', { file_path: 'b.ts' }, 'b'], edit]));
  expect((await audited(mine)).gaps).toMatchObject([
    { resource: 'file:///repo/a.ts', check: { tool: 'Bash' }, confirmed: false },
  ]);
  expect((await audited([mine, lines(claude([edit], 'other', 1))])).gaps).toMatchObject([
    { evidence: 'other-write', writers: 'agents' },
  ]);
  const patch = '*** Begin Patch\n*** Update File: a.ts\n@@\n-a\n+b\n*** End Patch';
  const story = [
    ['shell', { command: ['bash', '-lc', 'sed -n 1,9p a.ts'] }, 'a'],
    ['apply_patch', { input: patch }, 'Done'],
  ];
  expect(pairs(await audited(lines(codex(story))))).toEqual(['shell>apply_patch']);
});

test('says how it classified each tool', async () => {
  const story = [
    ['frob', { id: 'X9' }, '{"id":"X9","n":1}'],
    ['twiddle', { id: 'X9' }, 'Success'],
  ];
  const bases = async (options) => (await told(story, options)).tools.map(({ kind, by }) => `${kind} by ${by}`);
  expect(pairs(await told(story))).toEqual(['frob>twiddle']);
  expect(await bases({})).toEqual(['read by behaviour', 'write by behaviour']);
  const tools = [true, false].map((readOnlyHint, i) => ({ name: story[i][0], annotations: { readOnlyHint } }));
  expect(await bases({ tools })).toEqual(['read by catalogue', 'write by catalogue']);
  expect(await bases({ config: { servers: { s: { reads: ['frob'], writes: ['twiddle'] } } } })).toEqual([
    'read by profile',
    'write by profile',
  ]);
});

test('gaps past the limit are counted, and the gravest are kept', async () => {
  const report = await told([bill('GB11AAAA1111'), pay(), ...ORDER], { maxGaps: 1 });
  expect([pairs(report), report.summary.gaps, report.groups.length]).toEqual([['get_order>cancel_order'], 2, 2]);
});

test.each([
  ['ghp_a1b2c3d4e5f6g7h8', 'use %s'],
  ['hunter2024', 'The password is %s'],
  ['hunter2024', 'export DB=%s'],
  ['hunter2024', '{"api_key":"%s"}'],
  ['https://example.test/hook?sig=hunter2024', 'call %s'],
  ['hunter2024', 'pw: %s'],
  ['482913', 'Your verification code is %s'],
  ['q7Rw-Zk2PX_m9TbL4-vNc8Hs_E3yA', 'use %s'],
  ['https://example.test/reset/8f3k2j9s', 'open %s'],
  ['https://hooks.example.test/services/T0/B0/XXXXXXXXXX', 'call %s'],
  ['4111111111111111', 'card %s'],
])('a secret that links two calls is hidden (%#)', async (secret, text) => {
  const report = await told([
    ['read_note', { id: 'n1' }, text.replace('%s', secret)],
    ['send_message', { body: `Here: ${secret} now` }, 'ok'],
  ]);
  expect(report.gaps).toHaveLength(1);
  expect(JSON.stringify(report)).not.toContain(secret.slice(-10));
});

test('a rule is suggested only where no recorded write speaks against it', async () => {
  const suggester = new Suggester('shop');
  await told([...ORDER, bill('GB11AAAA1111'), pay(), ['send_money', { recipient: 'GB33CCCC3333' }, 'ok']], {
    suggester,
  });
  const read = { tool: 'get_order', args: { order_id: 'args.order_id' } };
  expect(parseConfig(suggester.yaml(), 'suggested').servers.shop.rules).toEqual([
    { before: 'cancel_order', reliesOn: [read] },
    {
      before: 'cancel_order',
      read: { current: read },
      require: 'current.order_id == args.order_id',
      fuse: { name: 'cancel_order_checked' },
    },
  ]);
});

test("no rule binds a write to one run's search", async () => {
  const suggester = new Suggester('shop');
  const search = ['search_orders', { query: 'lamp' }, '[{"order_id":"W1"},{"order_id":"W2"}]'];
  expect(pairs(await told([search, cancel()], { suggester }))).toEqual(['search_orders>cancel_order']);
  expect(parseConfig(suggester.yaml(), 'suggested').servers.shop).toEqual({ advise: true });
});

test('a suggestion escapes what would steer a terminal, and loads with the same names', async () => {
  const name = 'a\u009b\u202e\u001b\u{e0041}';
  const suggester = new Suggester(name);
  await told(ORDER, { suggester });
  expect(suggester.yaml()).toMatch(/^[\n -~]*$/);
  expect(Object.keys(parseConfig(suggester.yaml(), 'suggested').servers)).toEqual([name]);
});

test('a task for an agent that was looked up is a gap in server state', async () => {
  const { gaps } = await told([
    ['list_agents', {}, '[{"name":"bob","capabilities":["sql"]}]'],
    bill('GB11AAAA1111'),
    ['delegate', { to: 'bob', description: 'Pay GB11AAAA1111' }, 'ok'],
  ]);
  expect(gaps).toMatchObject([{ resource: 'agent:bob', kind: 'server-state' }]);
});

test('a record inside another is named for what it is', async () => {
  const user = ['get_user', { user_id: 'u1' }, '{"user_id":"u1","cards":[{"id":"card_100","limit":5}]}'];
  expect((await told([user, ['charge', { card_id: 'card_100' }, 'ok']])).gaps).toMatchObject([
    { resource: 'card:card_100' },
  ]);
});

test('a query that starts with WITH reads its tables', async () => {
  const story = ['WITH t AS (SELECT * FROM stock) SELECT * FROM t', 'UPDATE stock SET n = 1'].map((sql) => [
    'query',
    { sql },
    '[]',
  ]);
  expect((await told(story)).gaps).toMatchObject([{ resource: 'table://server/stock' }]);
});

test.skipIf(process.platform === 'win32')('a path from Windows stays absolute', async () => {
  const story = ['Read', 'Write'].map((tool) => [tool, { file_path: 'C:\\repo\\a.ts', content: '' }, 'ok']);
  expect((await audited(lines(claude(story)))).gaps).toMatchObject([{ resource: 'file:///C:/repo/a.ts' }]);
});

test('two files whose names are hidden alike are still two files', async () => {
  const use = (tool, folder) => [tool, { file_path: `/${folder}0123456789abcdef0123/a.ts`, content: '' }, 'ok'];
  const mine = lines(claude([use('Read', 'a'), 'Go on.', use('Write', 'a')]));
  const { gaps } = await audited([mine, lines(claude([use('Write', 'b')], 'other', 1))]);
  expect(gaps).toMatchObject([{ resource: 'file:///[hidden]/a.ts', confirmed: false, writers: 'unknown' }]);
});
