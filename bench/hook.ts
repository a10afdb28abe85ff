// What a hook call costs, as a multiple of `node -e 0` in the same run. `--rounds N`, 40 by default.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { cpus, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { BIN, guardEnv } from '../test/support/cli.js';
import { folderAt } from '../test/support/files.js';
import { makeRepository } from '../test/support/git.js';

const TARGET = 2;
const TEXT = Array.from({ length: 400 }, (_, i) => `export const value${i} = ${i};\n`).join('');

const { values } = parseArgs({ options: { rounds: { type: 'string', default: '40' } } });
const root = realpathSync(mkdtempSync(join(tmpdir(), 'stillso-')));
const work = makeRepository(root);
const file_path = join(work.path, 'app.js');
work.write('app.js', TEXT);
folderAt(root).put('configured/stillso.yaml', 'limits: { probeMs: 9000 }\nservers:\n  bank: { requireRead: true }\n');

// Each leaves the file as it was, so that every round does the same work.
const CALLS = [
  ['Read', 'Read', { file_path }],
  ['Edit', 'Edit', { file_path, old_string: '= 200;', new_string: '= 200;' }],
  ['Write', 'Write', { file_path, content: TEXT }],
  ['Write, with a configuration file', 'Write', { file_path, content: TEXT }, 'configured'],
  ['`npm test`', 'Bash', { command: 'npm test 2>&1 | tail -20' }],
  ['`cat`', 'Bash', { command: 'cat app.js' }],
  ['`git status`', 'Bash', { command: 'git status' }],
  ['`git commit`', 'Bash', { command: 'git commit -m x' }],
];

const samples = new Map();

/** The command that `init` gives Claude Code, which starts the launcher and the installed copy. */
function installedHook() {
  const home = folderAt(join(root, 'plain'));
  home.put('.claude/settings.json', '{}');
  execFileSync(process.execPath, [BIN, 'init', '--yes'], { env: guardEnv(home.root), cwd: work.path });
  return JSON.parse(home.get('.claude/settings.json')).hooks.PreToolUse[0].hooks[0].command;
}

function time(name, [program, ...args], home, input = '') {
  const start = performance.now();
  const ran = spawnSync(program, args, { env: guardEnv(join(root, home)), input, encoding: 'utf8' });
  const ms = performance.now() - start;
  if (ran.status !== 0 || ran.stdout || ran.stderr) throw new Error(`${name} did not pass: ${ran.stdout}${ran.stderr}`);
  samples.set(name, [...(samples.get(name) ?? []), ms]);
}

function round(number, command) {
  for (const [name, tool_name, tool_input, home = 'plain'] of CALLS) {
    time('node', [process.execPath, '-e', '0'], home);
    for (const hook_event_name of ['PreToolUse', 'PostToolUse']) {
      const call = { tool_name, tool_input, tool_use_id: `${name} ${number}`, tool_response: { stdout: TEXT } };
      const event = { session_id: 'bench', cwd: work.path, hook_event_name, ...call };
      // A host gives the command to a shell.
      time(`${name} ${hook_event_name}`, ['/bin/sh', '-c', command], home, JSON.stringify(event));
    }
  }
}

const median = (name) => samples.get(name).toSorted((a, b) => a - b)[samples.get(name).length >> 1];

try {
  const command = installedHook();
  // The first round makes the store and fills the caches.
  round(0, command);
  samples.clear();
  for (let number = 1; number <= Number(values.rounds); number++) round(number, command);
  const floor = median('node');
  console.log(`Node ${process.version}, ${cpus().length} x ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}`);
  console.log(`node -e 0: ${floor.toFixed(1)} ms (median)\n\n| Call | Before the tool | After it |\n|---|---|---|`);
  for (const [name] of CALLS) {
    const ratios = ['PreToolUse', 'PostToolUse'].map((event) => median(`${name} ${event}`) / floor);
    console.log(`| ${name} | ${ratios.map((ratio) => `${ratio.toFixed(2)}x`).join(' | ')} |`);
    if (Math.max(...ratios) > TARGET) process.exitCode = 1;
  }
  if (process.exitCode) console.log(`\nSome calls are over the target of ${TARGET}x.`);
} finally {
  rmSync(root, { recursive: true, force: true });
}
