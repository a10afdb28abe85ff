import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { outputOf } from '../../src/mcp/stdio/pipe.js';

const ways = [
  ['its pipe', () => {}],
  ['its stream, where Node hides the pipe', (stdout) => Object.assign(stdout._handle, { useUserBuffer: undefined })],
];

async function all(source) {
  const chunks = [];
  await new Promise((resolve) =>
    source
      .on('data', (chunk) => chunks.push(chunk))
      .on('end', resolve)
      .resume(),
  );
  return Buffer.concat(chunks).toString();
}

test.each(ways)('what a child wrote before it died is read later from %s', async (_, prepare) => {
  const child = spawn(process.execPath, ['-p', '"last words"']);
  prepare(child.stdout);
  const output = outputOf(child.stdout);
  await once(child, 'exit');
  await new Promise(setImmediate);
  expect(await all(output)).toBe('last words\n');
});

test.each(ways)('two long outputs that are read together stay whole through %s', async (_, prepare) => {
  const outputs = ['é', 'x'].map((letter) => {
    const child = spawn(process.execPath, ['-e', `console.log("${letter}".repeat(1e6))`]);
    prepare(child.stdout);
    return all(outputOf(child.stdout));
  });
  expect(await Promise.all(outputs)).toEqual([`${'é'.repeat(1e6)}\n`, `${'x'.repeat(1e6)}\n`]);
});
