import { Readable } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DEFAULT_LIMITS } from '../../src/config/limits.js';
import { readMessages } from '../../src/mcp/http/body.js';
import { readLines } from '../../src/mcp/stdio/lines.js';
import { anyText, cutAt, cuts, fuzz, promptly, pump, pumped, soup } from './support/fuzz.js';

const side = fc.constantFrom('client', 'server');
const PIECES = [...'{}[]":,\\ \r\n1é', '"id":', '"method":"m"', '"result":', '"jsonrpc":"2.0"', '12345678901234567890'];

async function framed(chunks, from, messageBytes) {
  const received = [];
  const limits = { ...DEFAULT_LIMITS, messageBytes };
  await readLines(Readable.from(chunks), { from, limits, receive: (one) => received.push(one), blocked: () => false });
  return received.map(({ kind, id, text, reason }) => (kind === 'fault' ? { id, reason } : JSON.parse(text)));
}

test('messages come out as they went in, wherever the chunks end, and one past the limit is known by its id', () => {
  const params = fc.record({ text: anyText, id: fc.jsonValue({ maxDepth: 2 }) }, { noNullPrototype: true });
  return fuzz(
    fc.tuple(fc.array(params), cuts, side, fc.integer({ min: 60, max: 200 })),
    async ([all, at, from, most]) => {
      const lines = all.map((params, id) => JSON.stringify({ jsonrpc: '2.0', method: 'm', params, id }));
      const expected = lines.map((line, id) =>
        Buffer.byteLength(line) > most ? { id, reason: expect.stringContaining('past the limit') } : JSON.parse(line),
      );
      expect(await framed(cutAt(Buffer.from(lines.join('\n')), at), from, most)).toEqual(expected);
    },
  );
});

test('any bytes are read the same in chunks as whole, and spoil no message after them', () => {
  const junk = fc.oneof(fc.uint8Array({ maxLength: 200 }), soup(PIECES));
  const last = { jsonrpc: '2.0', method: 'last' };
  return fuzz(fc.tuple(junk, cuts, side), async ([start, at, from]) => {
    const bytes = Buffer.concat([Buffer.from(start), Buffer.from(`\n${JSON.stringify(last)}\n`)]);
    const whole = await framed([bytes], from, 50);
    expect(whole.at(-1)).toEqual(last);
    expect(await framed(cutAt(bytes, at), from, 50)).toEqual(whole);
  });
});

test('events come out of an HTTP stream as they went in, wherever the chunks end', () => {
  const texts = fc.array(anyText, { maxLength: 5 });
  return fuzz(fc.tuple(texts, cuts, fc.constantFrom('\n', '\r\n')), async ([all, at, end]) => {
    const sent = all.map((text, id) => ({ jsonrpc: '2.0', id, result: { text } }));
    const data = (message) => JSON.stringify(message, null, 1).replaceAll('\n', `${end}data: `);
    const stream = sent.map((message) => `: ping${end}data: ${data(message)}${end}${end}`).join('');
    const response = Readable.from(cutAt(Buffer.from(stream), at), { objectMode: false });
    const received = [];
    const reading = { limits: DEFAULT_LIMITS, receive: ({ body }) => received.push(body), blocked: () => false };
    await readMessages(Object.assign(response, { headers: { 'content-type': 'text/event-stream' } }), reading, {});
    expect(received).toEqual(sent);
  });
});

test('no long line takes long', () => {
  const starts = ['', '{"id":', '{"id":1,"result":[', '{"id":1,"result":"', '{"'];
  const lines = pumped(
    starts,
    PIECES.filter((piece) => piece !== '\n'),
    200_000,
  );
  return fuzz(
    fc.tuple(lines, side, fc.constantFrom(1000, 1_000_000)),
    ([line, from, most]) => promptly(() => framed([Buffer.from(pump(line))], from, most)),
    0.25,
  );
});
