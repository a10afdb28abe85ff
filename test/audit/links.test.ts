import { expect, test } from 'vitest';
import { audited, lines, openai } from './traces.js';

const links = async (story) =>
  (await audited(lines(openai(story)))).gaps.map(({ check, link, value }) => `${check.step} ${link} ${value}`).sort();

const order = (id, more = {}) => ['get_order', { order_id: id }, JSON.stringify({ order_id: id, ...more })];
const bill = ['read_file', { path: 'bill.txt' }, 'Your bill\nTotal 98.70'];
const events = ['search_events', { query: 'lunch' }, '[{"id":"e1","guests":["ann@x.test"],"host":"bo@x.test"}]'];
const invite = (guest) => ['book_table', { guests: [guest] }, 'ok'];

test.each([
  ['an amount whose source was read twice', [bill, bill, ['send_money', { amount: 98.7 }, 'ok']], ['1 copied 98.7']],
  [
    'a read whose repeat failed',
    [order('W1'), ['get_order', { order_id: 'W1' }, 'Error: 503'], ['cancel_order', { order_id: 'W1' }, 'ok']],
    ['0 record W1'],
  ],
  [
    'a lone thing that was read with an option',
    [
      ['get_settings', { verbose: 2 }, '{"theme":"dark"}'],
      ['update_settings', { theme: 'light' }, 'ok'],
    ],
    ['0 record undefined'],
  ],
  [
    'a number on another server',
    [
      ['mcp__a__get_issue', { issue_id: 7 }, '{"id":7,"state":"open"}'],
      ['mcp__b__close_issue', { issue_id: 7 }, 'ok'],
    ],
    [],
  ],
  [
    'a distinctive id on another server',
    [
      ['mcp__a__get_order', { order_id: 'W104200' }, '{"order_id":"W104200","state":"open"}'],
      ['mcp__b__refund_order', { order_id: 'W104200' }, 'ok'],
    ],
    ['0 record W104200'],
  ],
  ['a value that a person gave first', ['Ask ann@x.test', events, invite('ann@x.test')], []],
  ['a value that a person repeated', [events, 'Yes, ann@x.test', invite('ann@x.test')], ['0 copied ann@x.test']],
  ['a given value that picks out a record', ['Ask bo@x.test', events, invite('bo@x.test')], ['0 copied bo@x.test']],
  [
    'a given value in a sibling of the target',
    ['Ask bo@x.test', events, ['share_event', { event_id: 'e2', email: 'bo@x.test' }, 'ok']],
    [],
  ],
  [
    'a word that a sibling of the target shares',
    [order('W1', { speed: 'express' }), order('W2'), ['update_order', { order_id: 'W2', speed: 'express' }, 'ok']],
    ['1 record W2'],
  ],
  [
    "a name from a result, in the write's text",
    [
      ['read_file', { path: 'notes' }, 'The winner is Mia Anderson.\nWell done'],
      ['post_note', { text: 'We thank Mia Anderson' }, 'ok'],
    ],
    ['0 mention Mia Anderson'],
  ],
  [
    "the name that was read, in the write's text",
    [
      ['get_weather', { city: 'Oslo' }, 'Rain'],
      ['get_weather', { city: 'Bergen' }, 'Sun'],
      ['post_note', { text: 'It is wet in Oslo' }, 'ok'],
    ],
    ['0 mention Oslo'],
  ],
  [
    'two reads that each show only that a thing exists',
    [
      ['list_messages', { room: 'lobby' }, '[{"text":"hi"}]'],
      ['list_members', { room: 'lobby' }, '["Al"]'],
      ['send_message', { room: 'lobby', text: 'hello' }, 'ok'],
    ],
    ['1 exists lobby'],
  ],
  [
    'a name that a second text has too',
    [
      ['read_note', { id: 'a' }, 'Please add Noor to the team'],
      ['read_note', { id: 'b' }, 'A photo of Noor at sea'],
      ['add_member', { user: 'Noor' }, 'ok'],
    ],
    ['0 mention Noor'],
  ],
])('%s', async (_, story, expected) => {
  expect(await links(story)).toEqual(expected);
});

test.each([
  [{ ghp_abcdefghijklmnopqrstuvwx: [{ id: 'gr-7777' }, { id: 'gr-7778' }] }, { id: 'gr-7777' }, /abcdefghijk/],
  [
    { secrets: { a: 'a'.repeat(40), b: 'Purple Monkey Dishwasher' } },
    { body: 'Hi, as you asked, here it is for you to use: Purple Monkey Dishwasher. Thanks a lot' },
    /Monkey/,
  ],
])('a secret that is a key, or stands far below its label, is not reported: %#', async (fields, args, secret) => {
  const read = ['get_user', { user_id: 'u-1042' }, JSON.stringify({ id: 'u-1042', ...fields })];
  const { gaps } = await audited(lines(openai([read, [args.id ? 'delete_item' : 'send_email', args, 'ok']])));
  expect(gaps).toHaveLength(1);
  expect(JSON.stringify(gaps)).not.toMatch(secret);
});
