import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { parseYaml } from '../../src/core/premises/yaml.js';
import { parseBlocks } from '../../src/core/premises/yaml-blocks.js';

const lines = (line: (i: number) => string) => Array.from({ length: 1200 }, (_, i) => line(i)).join('\n');

test.each([
  ['a quoted text', `note: "${lines((i) => `  line ${i} of the note`)}"`],
  ['a flow list', `items: [\n${lines((i) => `  { id: ${i}, name: thing },`)}\n  ]`],
  ['a flow map in a list', `- {\n${lines((i) => `  key${i}: [a, b, c],`)}\n  }`],
  ['a block of text', `note: |\n${lines((i) => `  a: b: [line ${i} of it`)}`],
])('long YAML is still read when its opening ends inside %s', (_, text) => {
  expect(parseYaml(text)).toEqual(parse(text, { schema: 'failsafe' }));
});

test.each([
  ['a repeated key', 'a: 1\nb:\n  c: 2\n  "c": 3'],
  ['a key repeated far on', `${lines((i) => `key${i}: some value`)}\nkey0: again`],
  ['an early fault', lines((i) => `Note ${i}: a: b: [c`)],
  ['a late fault', `${lines((i) => `key${i}: some value`)}\nlast: a: b`],
  ['two documents', 'a: 1\n---\nb: 2'],
])('a text with %s is not taken for YAML', (_, text) => {
  expect(parseYaml(text)).toBeNull();
});

const RUNS = { numRuns: Number(process.env.STILLSO_FUZZ_RUNS ?? 400) };
const PIECES = [...'ab1 -:#\'"|>[]{},\\&*!?%é\n', 'key', ': ', '- ', '  ', '\n  ', '\n- ', '\nk: ', ' #', '...', '---'];
const piece = fc.constantFrom(...PIECES);
const phrase = fc.oneof(fc.lorem({ maxCount: 12 }), fc.string({ unit: piece, maxLength: 6 }));
const { record } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 3 }, phrase, fc.array(tie('value'), { maxLength: 3 }), tie('record')),
  record: fc.dictionary(fc.lorem({ maxCount: 2 }), tie('value'), { minKeys: 1, maxKeys: 3 }),
}));
const style = fc.record({
  indentSeq: fc.boolean(),
  lineWidth: fc.constantFrom(0, 20),
  minContentWidth: fc.constant(5),
  doubleQuotedMinMultiLineLength: fc.constantFrom(4, 40),
  defaultKeyType: fc.constantFrom('PLAIN', 'QUOTE_SINGLE'),
  defaultStringType: fc.constantFrom('PLAIN', 'QUOTE_SINGLE', 'QUOTE_DOUBLE', 'BLOCK_FOLDED', 'BLOCK_LITERAL'),
});

test('the quick parser agrees with the library on every text that it takes, and takes most that were printed', () => {
  const taken = { printed: 0, damaged: 0 };
  const agrees = (text: string): number => {
    const value = parseBlocks(text);
    if (value !== undefined) expect(value).toEqual(parse(text, { schema: 'failsafe', logLevel: 'error' }));
    return value === undefined ? 0 : 1;
  };
  const damage = fc.array(fc.tuple(fc.nat(), fc.nat(2), piece), { minLength: 4, maxLength: 4 });
  fc.assert(
    fc.property(record, style, damage, (value, options, edits) => {
      let text = stringify(value, options);
      taken.printed += agrees(text);
      for (const [place, cut, added] of edits) {
        const at = place % (text.length + 1);
        text = text.slice(0, at) + added + text.slice(at + cut);
        taken.damaged += agrees(text);
      }
    }),
    RUNS,
  );
  expect(taken.printed).toBeGreaterThan(RUNS.numRuns * 0.6);
  expect(taken.damaged).toBeGreaterThan(RUNS.numRuns * 0.2);
});

test.each(['\u3000', '\u2003', '\u00a0'])('a value keeps the wide space %j at its end', (space) => {
  expect(parseYaml(`a: 1\nb: x${space}\n`)).toEqual({ a: '1', b: `x${space}` });
});
