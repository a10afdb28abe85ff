import { expect, test } from 'vitest';
import { isReformatted } from '../../src/core/resources/file/formatting.js';
import { isLost } from '../../src/core/resources/file/loss.js';

test.each([
  ['a.ts', "f(x => g('a',b))", 'f((x) =>\n  g("a", b),\n);\n', true],
  ['a.ts', "f('a b')", "f('ab')", false],
  ['a.ts', '(a + b) * c', 'a + b * c', false],
  ['a.ts', '// a\nb()', '// a b()', false],
  ['a.py', "if a:\n  f('x',\n     y)\n", 'if a:\n    f("x", y)\n', true],
  ['a.py', 'if a:\n  b\n  c\n', 'if a:\n  b\nc\n', false],
  ['a.yaml', "a:\n    b: 'c'\n", 'a:\n  b: "c"\n', true],
  ['a.yaml', 'a:\n  b: 1\n', 'a:\nb: 1\n', false],
  ['a.sh', 'rm -r /a/b  \r\n', 'rm -r /a/b\n\n', true],
  ['a.sh', 'rm -r /a/b', 'rm -r /a /b', false],
  ['a.sh', "echo '$x'", 'echo "$x"', false],
])('%s: %j to %j is formatting: %s', (path, was, now, expected) => {
  expect(isReformatted(path, was, now)).toBe(expected);
});

test.each([
  ['an added line is gone', 'a\ntheirs\n', 'b\n', true],
  ['it is still there', 'a\ntheirs\n', 'b\ntheirs\n', false],
  ['it is formatted', "a\ncall('x', y)\n", 'a\ncall(\n  "x",\n  y,\n);\n', false],
  ['a repeated line is gone', 'a\na\n', 'a\n', true],
  ['it is still there, beside a new one', 'a\na\n', 'a\nb\na\n', false],
  ['a removed line is back', '', 'a\n', true],
])('%s', (_, copy, left, expected) => {
  expect(isLost({ copy, seen: 'a\n', known: [], left: [left] })).toBe(expected);
});
