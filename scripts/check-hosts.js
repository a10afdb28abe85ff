// Runs the real hosts against a scripted model, with the hooks installed, and judges by what happens to the files.
// `--hosts DIR` is a folder where they are installed from npm. Names of hosts may follow, to run only those.
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { HOOK_ENTRIES, HOOK_HOSTS } from '../src/hosts/hooks/entries.js';
import { quoted } from '../src/hosts/hooks/shell/quote.js';
import { BIN, guardEnv, ROOT, stillso } from '../test/support/cli.js';
import { folderAt } from '../test/support/files.js';
import { GIT_ENV, makeRepository } from '../test/support/git.js';
import { isolate } from './hosts/isolate.js';
import { LAUNCHERS } from './hosts/launch.js';
import { startModel } from './hosts/model.js';
import { storyFor } from './hosts/story.js';

const { values, positionals } = parseArgs({ options: { hosts: { type: 'string' } }, allowPositionals: true });
if (!values.hosts || positionals.some((name) => !HOOK_HOSTS.includes(name))) {
  console.error(`usage: npm run check:hosts -- --hosts DIR [${HOOK_HOSTS.join('|')}]…`);
  process.exit(2);
}

isolate();

for (const host of positionals.length > 0 ? positionals : HOOK_HOSTS) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'stillso-')));
  try {
    if (!(await check(host, root))) process.exitCode = 1;
  } finally {
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  }
}

async function check(host, root) {
  const repository = makeRepository(root);
  const [home, project, state] = [folderAt(join(root, 'home')), folderAt(repository.path), join(root, 'state')];
  const { scripts, claims, skill } = storyFor(host, project, repository, folderAt(state));
  await stillso(['pin', skill], { home: state });
  const model = await startModel(scripts);
  const { code, output } = await LAUNCHERS[host]({
    bin: resolve(values.hosts, 'node_modules/.bin'),
    home,
    project,
    env: guardEnv(state, { ...GIT_ENV, HOME: home.root }),
    url: model.url,
    hooks: hooksOf(host),
    server: [process.execPath, BIN, 'run', '--', join(ROOT, 'node_modules/.bin/mcp-server-filesystem'), project.root],
  });
  model.close();
  const failed = claims.filter(({ holds }) => !holds());
  console.log(`${host} (exit ${code})`);
  for (const claim of claims) {
    console.log(failed.includes(claim) ? `  FAILED ${claim.name}: ${claim.step.answer}` : `  ok     ${claim.name}`);
  }
  if (failed.length > 0) console.log(output.slice(-2000));
  return code === 0 && failed.length === 0;
}

function hooksOf(host) {
  const command = [process.execPath, BIN, 'hook', host].map(quoted).join(' ');
  return Object.fromEntries(
    HOOK_ENTRIES[host].map(({ event, matcher, timeout }) => [
      event,
      [{ matcher, hooks: [{ type: 'command', command, timeout }] }],
    ]),
  );
}
