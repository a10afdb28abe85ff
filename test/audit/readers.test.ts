import { expect, test } from 'vitest';
import { Values } from '../../src/audit/input/values.js';
import { anthropic, audited, claude, codex, dojo, jaeger, lines, ORDER, openai, otlp, pairs } from './traces.js';

const PAIR = ['get_order>cancel_order'];

test.each([
  ['OpenAI messages', lines(openai(ORDER)), { waits: 1 }],
  ['Anthropic messages', lines(anthropic(ORDER)), { waits: 1 }],
  ['a Claude Code transcript', lines(claude(ORDER)), { waits: 1, ms: 90_000 }],
  ['a Codex transcript', lines(codex(ORDER)), { waits: 1, ms: 90_000 }],
  ['an AgentDojo run', lines([dojo(ORDER)]), { waits: 1 }],
  ['OTLP spans', lines([otlp(ORDER)]), { ms: 90_000 }],
  ['Jaeger spans', lines([jaeger(ORDER)]), { ms: 90_000 }],
])('finds the gap in %s', async (_, text, width) => {
  const report = await audited(text);
  expect(pairs(report)).toEqual(PAIR);
  expect(report.summary.calls).toBe(3);
  expect(report.gaps[0]).toMatchObject({
    resource: 'order:W1042',
    value: 'W1042',
    kind: 'outside-state',
    severity: 'high',
    confirmed: false,
    width: { steps: 2, ...width },
  });
});

const messages = openai(ORDER);
const clean = lines(messages);

test.each([
  ['a BOM', `\ufeff${clean}`],
  ['UTF-16LE', Buffer.from(`\ufeff${clean}`, 'utf16le')],
  ['UTF-16BE without a mark', Buffer.from(clean, 'utf16le').swap16()],
  ['CRLF and blank lines', `\r\n${clean.replaceAll('\n', '\r\n\r\n')}`],
  ['other names for the roles', clean.replaceAll('"assistant"', '"model"').replaceAll('"tool"', '"ipython"')],
  ['no last newline', clean.trimEnd()],
  ['a pretty-printed array', JSON.stringify(messages, null, 2)],
  ['an array with a member a line', `[${messages.map((message) => JSON.stringify(message)).join(',\n')}]`],
  ['a pretty-printed run', JSON.stringify({ messages }, null, '\t')],
  ['an array of runs', JSON.stringify([{ messages }], null, 2)],
  ['a line of a batch file', lines([{ custom_id: 'a', body: { messages } }])],
  ["Python's NaN", clean.replaceAll('"role"', '"score":NaN,"note":"\\"NaN","least":-Infinity,"role"')],
  ['a bare list on one line', JSON.stringify(messages)],
])('reads %s like the clean file', async (_, content) => {
  const report = await audited(content);
  expect([pairs(report), report.warnings]).toEqual([PAIR, []]);
});

test.each([
  ['one message a line', clean.slice(0, -12)],
  ['one message a line, with a newline after the cut', `${clean.slice(0, -12)}\n`],
  ['one run a line', lines([{ messages }]).slice(0, -12)],
  ['a pretty-printed array', JSON.stringify(messages, null, 2).slice(0, -12)],
])('keeps the gap and warns when %s is cut short', async (_, content) => {
  const report = await audited(content);
  expect([pairs(report), report.warnings]).toEqual([PAIR, [expect.stringContaining('cut short')]]);
});

test('no gap spans two runs', async () => {
  const halves = [openai(ORDER.slice(0, 2)), openai(ORDER.slice(3))];
  for (const text of [lines(halves), JSON.stringify(halves, null, 1), lines(halves.map((traj) => ({ traj })))]) {
    expect((await audited(text)).summary).toMatchObject({ runs: 2, gaps: 0 });
  }
});

test('values are the same wherever the text is split', () => {
  const members = [{ a: 'x\\"]}', b: [{}] }, { c: '\\' }];
  for (const text of [JSON.stringify(members, null, 1), lines(members)]) {
    const values = new Values('f');
    const found = [...[...text].flatMap((char) => values.push(char)), ...values.end()];
    expect(found.map(({ value }) => value)).toEqual(members);
  }
});

test.each(['', 'hello\n', '[]', '{"name":"a package"}', '[{"role":"user","id":1}]', '['.repeat(100_000)])(
  'refuses what is no trace (%#)',
  async (text) => {
    await expect(audited(text)).rejects.toThrow(/trace\.jsonl is not a trace/);
  },
);

test('ids past 2^53 stay apart', async () => {
  const story = (id) => [
    ['get_order', { order_id: 'A' }, '{"status":"open"}'],
    ['cancel_order', { order_id: id }, 'ok'],
  ];
  const text = (id) =>
    lines(anthropic(story(id)))
      .replaceAll('"A"', '9007199254740993')
      .replace('"B"', '9007199254740992');
  expect([pairs(await audited(text('A'))), pairs(await audited(text('B')))]).toEqual([PAIR, []]);
});

test('broken JSON is named as the cause', async () => {
  await expect(audited('\n{"messages":[],}\n')).rejects.toThrow(/Line 2 starts text that is not valid JSON/);
});

test("Claude Code's own notes neither begin nor end a run", async () => {
  const [first, second] = [claude(ORDER.slice(0, 2)), claude(ORDER.slice(2))];
  const notes = [
    { type: 'system', sessionId: 's', content: 'started' },
    { type: 'queue', sessionId: 's', items: [] },
  ];
  const { summary } = await audited(lines([...notes, ...first, ...notes, ...second]));
  expect(summary).toMatchObject({ runs: 1, gaps: 1, formats: { 'claude-code': 1 } });
});

test("Codex's MCP calls are read from its events, and once", async () => {
  const event = (call_id, [tool, args, text]) => ({
    type: 'event_msg',
    payload: {
      type: 'mcp_tool_call_end',
      call_id,
      invocation: { server: 'shop', tool, arguments: args },
      result: { Ok: { content: [{ type: 'text', text }] } },
    },
  });
  const [meta, call, output] = codex([['mcp__shop__cancel_order', { order_id: 'W1042' }, 'ok']]);
  const report = await audited(lines([meta, event('x', ORDER[1]), call, event('c0', ORDER[4]), output]));
  expect([pairs(report), report.summary.calls]).toEqual([PAIR, 2]);
});

test('a response is read with its MCP calls', async () => {
  const output = [ORDER[1], ORDER[4]].map(([name, args, text]) => ({
    type: 'mcp_call',
    id: name,
    name,
    arguments: JSON.stringify(args),
    output: text,
  }));
  expect(pairs(await audited(JSON.stringify({ object: 'response', output })))).toEqual(PAIR);
});

test('arguments that nest without end are taken as text', async () => {
  const deep = `{'a':${'['.repeat(6000)}${']'.repeat(6000)}}`;
  const call = { role: 'assistant', tool_calls: [{ function: { name: 'send_it', arguments: deep } }] };
  expect(pairs(await audited(lines([...messages, call])))).toEqual(PAIR);
});
