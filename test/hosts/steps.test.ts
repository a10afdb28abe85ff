import fc from 'fast-check';
import { expect, test } from 'vitest';
import { applyEdits, landsAsSeen } from '../../src/core/resources/text/edits.js';
import { stepsOfPatch } from '../../src/hosts/hooks/patch.js';
import { stepsOfLine } from '../../src/hosts/hooks/shell/line.js';
import { folderAt } from '../support/files.js';
import { scratch } from '../support/scratch.js';

const stepsOf = (line, cwd = '/p') =>
  stepsOfLine(line, cwd, false).filter(({ kind }) => kind !== 'shell' && kind !== 'tool');

const brief = (step) =>
  [
    step.kind,
    step.path ?? (step.kind === 'opaque' ? undefined : step.folder),
    step.command?.name,
    ...(step.slices ?? []).map(({ from, to }) => `${from}:${to ?? ''}`),
  ]
    .filter(Boolean)
    .join(' ');

test.each([
  ['cat a "b c" $X *.js', ['read /p/a 0:', 'read /p/b c 0:']],
  [
    'cd sub && head -n 5 a; (cd /x; tail -3 b); tail -n +2 c',
    ['read /p/sub/a 0:5', 'read /x/b -3:', 'read /p/sub/c 1:'],
  ],
  ["sed -n '3,4p;9p' a 2>&1", ['read /p/a 2:4', 'read /p/a 8:9']],
  ['cat < a | head', ['read /p/a 0: 0:10']],
  ['cat a | grep x; echo "$(cat b)"; { cat c; } > /dev/null', ['search /p']],
  ['cat a > b', ['alter /p/b']],
  ['cc >& log 2>&1 3>&-', ['opaque', 'alter /p/log']],
  ['cc 2> err >> log', ['opaque', 'alter /p/err', 'amend /p/log']],
  ["bash -lc 'echo hi >| a'", ['overwrite /p/a']],
  ['cat > a <<EOF\n$HOME\nEOF', ['alter /p/a']],
  ['echo "x > a" \'git reset --hard\' # > b', []],
  ['if true; then echo x | tee a; fi', ['alter /p/a']],
  ["sed -i 's/a/b/' a; sed -i.bak -e 5d b; sed -i '' s/x/y/ c", ['amend /p/a', 'alter /p/b', 'amend /p/c']],
  ['rm -f a; mv b c', ['delete /p/a', 'delete /p/b', 'alter /p/c']],
  ['cd "$DIR" && echo > a', ['opaque']],
  ['git show HEAD:a > "$f"; echo > /dev/null 2>&1', ['opaque']],
  [
    'sudo -u root env -i A=$B timeout -k 1 5s rm a; eval "cd x; rm b"; rm c',
    ['delete /p/a', 'delete /p/x/b', 'delete /p/x/c'],
  ],
  ['env -C x rm a; command -v rm', ['opaque', 'opaque']],
  ['npm run dev > log 2>&1 &', ['run /p/package.json', 'opaque']],
  ['f() { rm a; }', ['opaque']],
  ["trap 'rm a' EXIT; uniq a b; uniq a; touch c; ln -s a d; git diff --output=e", Array(5).fill('opaque')],
  ['cat <<E\n`rm a`\nE\nfor f in $(rm b); do :; done; [[ $(rm c) ]]', ['delete /p/a', 'delete /p/b', 'delete /p/c']],
  ["cat <<'E'\n`rm a`\nE", []],
  [`uv run sudo sh -c 'rm a'; d=b; rm -r "\${d:?}"`, ['delete /p/a', 'delete /p/b']],
  [`ls | ${'xargs '.repeat(40)}wc`, []],
  ["ls | xargs sed -i 's/{}/x/'", ['opaque']],
  ['echo "unclosed > a', ['opaque']],
  ['A=1 env B=2 git -c x=y -C sub commit -m "reset --hard"', ['git-write /p/sub commit']],
  ['git status > /dev/null; git log | head', ['git-read /p']],
  ['timeout 60 git push -f', ['git-write /p push']],
  ['GIT_DIR=x git reset --hard', ['opaque']],
  ['git reset --hard "$REF"; git checkout $REF', ['git-write /p reset', 'git-write /p']],
  ['git push -f origin "$(git branch --show-current)"', ['git-write /p push']],
  ['git rm -f a; git rm --cached b', ['git-write /p', 'delete /p/a', 'git-write /p']],
  ['ls | xargs -n1 git add', ['git-write /p add']],
  ["sed -i '$d' a; sed -i '$a x' b; sed -i 's/x\\{2\\}/y/' c", ['alter /p/a', 'amend /p/b', 'amend /p/c']],
  ["bash -euo pipefail -c 'rm a'; bash run.sh -c 'rm b'", ['delete /p/a', 'run /p/run.sh', 'opaque']],
  ['d=sub; f="$d/a b"; rm "$f" $f; (d=x); rm $d', ['delete /p/sub/a b', 'opaque', 'delete /p/sub']],
  ['f=a; f=$(x); rm $f; g=a; read g; rm $g; h=a rm $h', ['opaque', 'opaque', 'opaque', 'opaque']],
  ['f=z; for f in a b; do rm $f; done; for f in $X; do cat $f; done', ['delete /p/a', 'delete /p/b']],
  ['f=a; if true; then f=b; else true > $f; fi; true > $f', ['opaque', 'opaque']],
  ['g=a; [ -e x ] && f=b && rm $f; rm $f $g', ['delete /p/b', 'delete /p/a', 'opaque']],
  ['n=1; while true; do ((n++)); done; true > out$n', ['opaque']],
  ['for f in a b; do [ -s $f ] || true > $f; done', ['opaque', 'opaque']],
  ['export HOME=/h; rm ~/a', ['delete /h/a']],
  ["sed -i 's/;$//' a; sed -i '$s/x/y/' b", ['amend /p/a', 'alter /p/b']],
  ['pushd x; rm a; popd; rm "$(pwd)/b"; popd; cat c', ['delete /p/x/a', 'delete /p/b']],
  ['echo stillso approve; stillso status', ['opaque']],
  ['/usr/bin/node /opt/stillso.js approve x', ['administer']],
])('%s', (line, steps) => {
  expect(stepsOf(line).map(brief)).toEqual(steps);
});

test('a glob stands for the files that the shell would give', () => {
  const folder = folderAt(scratch());
  for (const name of ['a.js', 'b+.js', '.c.js', 'ajs', 'src/d.js']) folder.put(name, '');
  const named = (line) => stepsOf(line, folder.root).map(({ path }) => path.slice(folder.root.length + 1));
  expect(named('cat *.js src/?.js b+* "*"s* */d.js [a].js {a,src/d}.js').join(' ')).toBe(
    'a.js b+.js src/d.js b+.js src/d.js a.js a.js src/d.js',
  );
});

test.each(['git status | wc -l', 'git status -s | grep x', 'git diff --quiet', 'git diff -- "$FILE"'])(
  '%s shows nothing of the repository',
  (line) => expect(stepsOf(line)[0]).toEqual({ kind: 'git-read', folder: '/p' }),
);

test('a log shows the last commit only if its start is passed on', () => {
  expect(['git log | head', 'git log | tail'].map((line) => stepsOf(line)[0].tip)).toEqual([true, false]);
});

test('no command line makes it throw', () => {
  const word = fc.constantFrom(
    ...'git cat sed cd rm mv tee for in do done a=1 $a * xargs popd - -- -n -i -C > >> < << | & && ; ( ) { } " $( ` \n a constructor 1'.split(
      ' ',
    ),
  );
  const line = fc.array(word, { maxLength: 10 }).map((words) => words.join(' '));
  fc.assert(
    fc.property(line, (text) => Array.isArray(stepsOfLine(text, '/p', false))),
    { seed: 1, numRuns: 3000 },
  );
});

test("a patch's hunks are found in order, past their anchors", () => {
  const body = '*** Update File: a\n@@ def b\n-  x\n+  y\n@@\n-  x\n+  z\n@@\n+last\n*** Delete File: b';
  const [{ edits }, deletion] = stepsOfPatch(`*** Begin Patch\n${body}\n*** End Patch`, '/p');
  const text = 'def a\n  x\ndef b\n  x\ndef c\n  x\n';
  expect(applyEdits(text, edits)).toBe('def a\n  x\ndef b\n  y\ndef c\n  z\nlast\n');
  expect(landsAsSeen(text, `top\n${text}more\n`, edits)).toBe(true);
  expect(landsAsSeen(text, text.replace('def b\n  x', 'def b\n  theirs'), edits)).toBe(false);
  expect(deletion).toEqual({ kind: 'delete', path: '/p/b' });
});

test('replacing every occurrence relies on there being no new one', () => {
  const edits = [{ oldText: 'x', newText: 'y', all: true }];
  expect(applyEdits('x\na\nx x\n', edits)).toBe('y\na\ny y\n');
  expect(landsAsSeen('x\na\nx\n', 'x\nb\nc\nx\n', edits)).toBe(true);
  expect(landsAsSeen('x\na\nx\n', 'x\na\nx\nx\n', edits)).toBe(false);
});
