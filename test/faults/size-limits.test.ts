import { expect, test } from 'vitest';
import { DEFAULT_LIMITS } from '../../src/config/limits.js';
import { endOf, machine, NOTE, textOf } from './support/machine.js';

const { messageBytes, nesting, observedBytes } = DEFAULT_LIMITS;
const MIB = 1024 * 1024;
const nested = (depth) => JSON.parse('['.repeat(depth) + ']'.repeat(depth));

test('the defaults are those that are tried here', () => {
  expect([messageBytes, nesting, observedBytes]).toEqual([64 * MIB, 256, 256 * MIB]);
});

test('an answer of 64 MiB passes, and one byte more gets an error', async () => {
  const agent = await machine({ heapMiB: 256, memoryMiB: 768, limits: { probeMs: 100_000 } }).guard();
  const answered = async (id, size) => {
    agent.client.send({ id, method: 'tools/call', params: { name: 'get_note', arguments: { manual: true } } });
    await agent.server.got((message) => message.id === id);
    const [head, tail] = ['{"result":{"content":[{"type":"text","text":"', `"}]},"jsonrpc":"2.0","id":${id}}`];
    const text = 'x'.repeat(size - head.length - tail.length);
    agent.server.send(head + text + tail);
    return { text, response: await agent.client.answer(id) };
  };
  const past = await answered(1, messageBytes + 1);
  expect(past.response.error.message).toContain('67108865 bytes, past the limit of 67108864 (limits.messageBytes)');
  const within = await answered(2, messageBytes);
  expect(textOf(within.response) === within.text).toBe(true);
  await agent.expectWorking();
});

test('a write of 64 MiB is checked and sent, and one byte more never reaches the server', async () => {
  const agent = await machine({ heapMiB: 256, memoryMiB: 768, limits: { probeMs: 100_000 } }).guard();
  const write = (id, size) => {
    const params = { name: 'update_note', arguments: { ...NOTE, text: `write ${id}`, padding: '' } };
    const line = JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/call', params });
    agent.client.send(line.replace('""', `"${'x'.repeat(size - line.length)}"`));
    return agent.client.answer(id);
  };
  await agent.read();
  expect((await write(1, messageBytes + 1)).error.message).toContain('past the limit of 67108864');
  expect([endOf(await write(2, messageBytes)), agent.applied()]).toEqual(['allowed', ['write 2']]);
  await agent.expectWorking();
});

test('an answer nested 256 deep passes, and one level more gets an error', async () => {
  const agent = await machine({ memoryMiB: 192 }).guard();
  const answered = async (id, depth) => {
    agent.client.send({ id, method: 'tools/call', params: { name: 'get_note', arguments: { manual: true } } });
    await agent.server.got((message) => message.id === id);
    // The message, its result and the structured content are three levels.
    const result = { content: [], structuredContent: { deep: nested(depth - 3) } };
    agent.server.send({ id, result });
    return [await agent.client.answer(id), result];
  };
  expect((await answered(1, nesting + 1))[0].error.message).toContain('nested 257 deep, past the limit of 256');
  const [response, result] = await answered(2, nesting);
  expect(response.result).toEqual(result);
  await agent.expectWorking();
});

test('a write nested 256 deep is checked, and one level more never reaches the server', async () => {
  const agent = await machine({ memoryMiB: 192 }).guard();
  // The message, its params and its arguments are three levels.
  const write = (depth) => agent.write(nested(depth - 3));
  await agent.read();
  expect((await write(nesting + 1)).error.message).toContain('nested 257 deep, past the limit of 256');
  expect(agent.applied()).toEqual([]);
  expect([endOf(await write(nesting)), agent.applied().length]).toEqual(['allowed', 1]);
  await agent.expectWorking();
});

/** An agent whose note has changed since it was read. It gives the refusal of a write, after `count` more reads. */
async function staleAgent(options) {
  const box = machine(options);
  const agent = await box.guard();
  box.notes['note-1'] = 'as it was read';
  await agent.read();
  box.notes['note-1'] = 'theirs';
  let reads = 0;
  return async (count, size) => {
    for (let n = 0; n < count; n++) {
      const note_id = `other-${reads++}`;
      box.notes[note_id] = note_id.padEnd(size, 'x');
      await agent.call('get_note', { note_id });
      // The test keeps none of it.
      delete box.notes[note_id];
      agent.client.lines.length = agent.client.messages.length = 0;
    }
    const response = await agent.write('stale');
    expect([endOf(response), agent.applied()]).toEqual(['stale', []]);
    return textOf(response);
  };
}

test('with 255 MiB observed a refusal quotes what was read, and with 256 MiB it only stops the write', async () => {
  const refusalAfter = await staleAgent({ heapMiB: 384, memoryMiB: 768 });
  expect(await refusalAfter(255, MIB)).toContain('as it was read');
  expect(await refusalAfter(1, MIB)).not.toContain('as it was read');
});

test('far past the cap on content, memory stays bounded and a stale write is still stopped', async () => {
  const refusalAfter = await staleAgent({ heapMiB: 48, memoryMiB: 192, limits: { observedBytes: 2 * MIB } });
  expect(await refusalAfter(300, 200_000)).not.toContain('as it was read');
});
