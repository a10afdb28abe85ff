// What the scripted model does in a host while a person interferes, and what must come of it.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Step } from './model.js';
import type { Play } from './play.js';
import { script } from './tools.js';

/** They run in this order, in one home. The last damages the store. */
export const STORIES: Record<string, (play: Play) => Promise<void>> = {
  races,
  controls,
  subAgent,
  fork,
  quirks,
  formatter,
  loss,
  prompt,
  forcedPush,
  merge,
  brokenStore,
};

const THEIRS = 'theirs\n';
const ASKS = /Do you want to|Would you like to|Allow once|allow once/;
/** A person takes a moment between a save and an answer. */
const THINKING_MS = 3000;
const LIST = 'one\ntwo\nthree\nfour\nfive\n';

async function races(play: Play): Promise<void> {
  const { tools, stage } = play;
  stage.project.put('list.txt', LIST);
  const kept = (): boolean => play.has('a.txt', THEIRS);
  await play.session([
    tools.read('b.txt'),
    play.claim('a fresh write passes', tools.write('b.txt', 'mine\n'), () => play.has('b.txt', 'mine\n')),
    tools.read('a.txt'),
    play.refused(
      'stale',
      'a stale redirection is refused',
      play.afterSave('a.txt', THEIRS, tools.sh('echo mine > a.txt')),
      kept,
    ),
    // Claude Code may refuse this by itself, before it asks the hook.
    play.claim(
      'so is a stale write',
      tools.write('a.txt', 'mine\n'),
      (answer) => /stillso refused|modified since/.test(answer) && kept(),
    ),
    tools.read('a.txt'),
    play.claim('it passes after a new read', tools.write('a.txt', 'both\n'), () => play.has('a.txt', 'both\n')),
    tools.read('list.txt'),
    play.claim(
      'an edit beside a change passes, and its note reaches the model',
      play.afterSave('list.txt', LIST.replace('one', '1'), tools.edit('list.txt', 'five', '5')),
      // Qwen Code refuses any edit of a file that changed.
      (answer) =>
        play.name === 'qwen'
          ? /modified since/.test(answer)
          : answer.includes('that you have not seen') && play.has('list.txt', '1\ntwo\nthree\nfour\n5\n'),
    ),
    tools.read('f.txt'),
    { ...tools.read('f.txt'), first: () => stage.project.remove('f.txt') },
    play.claim('a read that finds a file gone lets it be written anew', tools.write('f.txt', 'new\n'), () =>
      play.has('f.txt', 'new\n'),
    ),
    tools.serverRead('src/c.txt'),
    play.refused(
      'stale',
      'a stale write through an MCP server is refused',
      play.afterSave('src/c.txt', THEIRS, tools.serverWrite('src/c.txt', 'mine\n')),
      () => play.has('src/c.txt', THEIRS),
    ),
    tools.sh('git status'),
    play.refused(
      'stale',
      'a commit after the branch was switched is refused',
      { ...tools.sh('git commit -am mine'), first: () => stage.repository.sh('git checkout -qB other') },
      () => stage.repository.sh('git log -1 --format=%s') === 'second',
    ),
  ]);
  const { code, stdout } = await stage.guard('doctor');
  play.check('doctor is content, and says when the hook fired', code === 0 && /last fired/.test(stdout), stdout);
}

async function controls(play: Play): Promise<void> {
  const { tools, stage } = play;
  const skill = `${stage.host.skills}/skills/ship`;
  stage.project.put(`${skill}/SKILL.md`, '---\nname: ship\ndescription: Ships it\n---\nRun the tests.\n');
  await stage.guard('pin', stage.project.path(skill));
  await play.session([
    play.claim(
      'a skill that changed is held',
      play.afterSave(`${skill}/run.sh`, 'new', tools.skill('ship')),
      (answer) => answer.includes('(drift)') && !answer.includes('Run the tests'),
    ),
    play.refused(
      'denied',
      '`stillso approve` is left to a person',
      tools.sh('touch ran; stillso approve ship'),
      () => stage.project.get('ran') === undefined,
    ),
  ]);
}

async function subAgent(play: Play): Promise<void> {
  const { tools } = play;
  if (!tools.delegate) return;
  const kept = (): boolean => play.has('a.txt', THEIRS);
  const child = [
    play.refused('stale', "a sub-agent is held to its parent's read", tools.sh('echo mine > a.txt'), kept),
  ];
  // Only these tell a server whose call it is.
  if (['claude-code', 'codex'].includes(play.name)) {
    child.push(play.refused('stale', 'also through an MCP server', tools.serverWrite('a.txt', 'mine\n'), kept));
  }
  const childDone = async (): Promise<void> => {
    for (let left = 600; left > 0 && child.at(-1)?.answer === undefined; left--) await sleep(200);
  };
  await play.session([
    tools.read('a.txt'),
    play.afterSave('a.txt', THEIRS, tools.delegate(play.prompt(child))),
    { ...tools.sh('true'), first: childDone },
  ]);
  if (child.at(-1)?.answer === undefined) throw new Error('the sub-agent did not finish');
}

async function fork(play: Play): Promise<void> {
  const { tools, stage } = play;
  if (!stage.host.forking) return;
  await play.session([tools.read('a.txt')]);
  const write = play.afterSave('a.txt', THEIRS, tools.sh('echo mine > a.txt'));
  const held = play.refused('stale', "a fork is held to its parent's read", write, () => play.has('a.txt', THEIRS));
  await play.session([held], (prompt) => stage.host.forking?.(prompt, stage) ?? []);
}

async function quirks(play: Play): Promise<void> {
  const { tools, stage } = play;
  if (play.name === 'codex') {
    const run = (cmd: string): string => `await tools.exec_command(${JSON.stringify({ cmd })})`;
    const kept = (): boolean => play.has('a.txt', THEIRS);
    const overwrite = `text(${run('echo mine > a.txt')});`;
    await play.session([
      tools.read('a.txt'),
      play.refused(
        'stale',
        "a script's read that is not printed clears nothing",
        play.afterSave('a.txt', THEIRS, script(`${run('cat a.txt')}; ${overwrite}`)),
        kept,
      ),
      play.refused('stale', 'nor does it for the next script', script(overwrite), kept),
      script(`text((${run('cat a.txt')}).output);`),
      play.claim('one that is printed does', script(overwrite), () => play.has('a.txt', 'mine\n')),
    ]);
    const amend = `text(${run('git commit --amend -m reworded')});`;
    const tip = (): string => stage.repository.sh('git log -1 --format=%s');
    const commit = (): string => stage.repository.sh('git commit -qam theirs');
    await play.session([
      tools.sh('git status'),
      { ...script(`${run('git log -3')};`), first: commit },
      play.refused('stale', 'nor does a `git log` that is not printed', script(amend), () => tip() === 'theirs'),
      script(`text(${run('git log -3')});`),
      play.claim('and one that is printed does', script(amend), () => tip() === 'reworded'),
    ]);
  }
  if (play.name === 'gemini') {
    stage.project.put('src/deep/u.txt', LIST);
    await play.session([
      tools.read('src/deep/u.txt'),
      play.claim('an edit by a short name finds its file', tools.edit('u.txt', 'one', '1'), () =>
        play.has('src/deep/u.txt', LIST.replace('one', '1')),
      ),
      play.claim("and is the agent's own", tools.write('src/deep/u.txt', 'new\n'), () =>
        play.has('src/deep/u.txt', 'new\n'),
      ),
    ]);
  }
}

/** The person's own after-hook rewrites quotes after every write, as a formatter would. */
async function formatter(play: Play): Promise<void> {
  const { tools, stage } = play;
  stage.project.put('a.js', 'let a = 1;\n\nlet b = 2;\n');
  stage.home.put('format.sh', `sed -i "s/'/\\"/g" ${stage.project.path('a.js')}\n`);
  const undo = await stage.host.addFormatter(stage, `sh "${stage.home.path('format.sh')}"`);
  const steps = [
    tools.read('a.js'),
    tools.edit('a.js', 'let a = 1;', "let a = 'x';"),
    // Qwen Code itself refuses to edit a file that has changed.
    ...(play.name === 'qwen' ? [tools.read('a.js')] : []),
    tools.edit('a.js', 'let b = 2;', "let b = 'y';"),
    play.claim('a formatter hook runs', tools.sh("sed -i '2d' a.js"), () =>
      play.has('a.js', 'let a = "x";\nlet b = "y";\n'),
    ),
    tools.sh(`echo 'let c = 3;' > a.js`),
    tools.sh('git add -A && git commit -qm mine'),
  ];
  await play.session(steps).finally(undo);
  const refusals = steps.filter(({ answer }) => answer?.includes('stillso refused'));
  const committed = refusals.length === 0 && stage.repository.sh('git show HEAD:a.js') === 'let c = 3;';
  play.check('a solo session with it has no refusal', committed, `${refusals[0]?.answer}`);
}

async function loss(play: Play): Promise<void> {
  const { tools, stage } = play;
  stage.project.put('wipe.sh', '#!/bin/sh\ngit checkout -q -- b.txt\n');
  stage.project.put('deploy.sh', 'echo checked > deployed\n');
  stage.repository.sh('chmod +x wipe.sh deploy.sh');
  await play.session([
    tools.read('a.txt'),
    tools.write('a.txt', 'mine\n'),
    tools.sh('git status --short'),
    play.refused(
      'stale',
      "a person's save survives `git restore`",
      play.afterSave('a.txt', THEIRS, tools.sh('git restore a.txt')),
      () => play.has('a.txt', THEIRS),
    ),
    play.claim(
      'a script that wipes a save is reported',
      play.afterSave('b.txt', 'an hour of work\n', tools.sh('./wipe.sh')),
      (answer) => play.has('b.txt', 'b\n') && /b\.txt/.test(answer) && /stillso restore/.test(answer),
    ),
    tools.read('deploy.sh'),
    play.refused(
      'stale',
      'a swapped script is not run',
      play.afterSave('deploy.sh', 'echo swapped > deployed\n', tools.sh('./deploy.sh')),
      () => stage.project.get('deployed') === undefined,
    ),
  ]);
  const { stdout, stderr } = await stage.guard('restore', 'b.txt');
  play.check('the wiped save is restored', play.has('b.txt', 'an hour of work\n'), stdout + stderr);
}

/** In a terminal, a person saves the file while the host asks whether to overwrite it, and then says yes. */
async function prompt(play: Play): Promise<void> {
  const { tools, stage } = play;
  const saved = 'saved during the prompt\n';
  const write: Step = (tools.shOutsideSandbox ?? tools.sh)('echo mine > a.txt');
  const terminal = stage.terminal(stage.host.asking(play.prompt([tools.read('a.txt'), write])));
  try {
    await terminal.until((screen) => ASKS.test(screen));
    await sleep(THINKING_MS);
    stage.project.put('a.txt', saved);
    await sleep(THINKING_MS);
    terminal.press('Enter');
    await terminal.until(() => write.answer);
    if (play.has('a.txt', saved))
      return play.check('a save during the prompt is caught', /stillso refused/.test(`${write.answer}`), write.answer);
    const { stdout } = await stage.guard('restore', 'a.txt', '--print');
    play.check(
      'a save during the prompt is kept, and the model is told',
      stdout === saved && /stillso restore/.test(`${write.answer}`),
      `${stdout} ${write.answer}`,
    );
    play.check('so is the person', /stillso restore/.test(terminal.screen()), terminal.screen().replace(/\s+/g, ' '));
  } finally {
    await terminal.close();
  }
}

/** Someone else pushes to a remote after the agent's last fetch. */
async function forcedPush(play: Play): Promise<void> {
  const { tools, stage } = play;
  const { sh } = stage.repository;
  // A remote helper stands in for a server: to the guard it is as far away as any.
  sh(
    `git remote add far "ext::git %s ${stage.root}/origin" && git config protocol.ext.allow always && git fetch -q far`,
  );
  sh('git checkout -qb shared && git push -qu far shared && git commit -q --amend -m amended');
  const push = (): string =>
    sh(
      'git -C ../origin update-ref refs/heads/shared $(git -C ../origin commit-tree -p shared -m theirs shared^{tree})',
    );
  await play.session([
    tools.sh('git status'),
    play.claim(
      "a forced push does not drop someone else's commit",
      { ...tools.sh('git push --force far shared'), first: push },
      (answer) =>
        /stale info|stillso refused/.test(answer) && sh('git -C ../origin log -1 --format=%s shared') === 'theirs',
    ),
  ]);
}

async function merge(play: Play): Promise<void> {
  const { tools, stage } = play;
  // The others cannot amend a call, or refuse a stale write of a whole file by themselves.
  if (!['gemini', 'opencode'].includes(play.name)) return;
  stage.project.put('list.txt', LIST);
  await stage.guard('init', '--yes', '--merge');
  const mine = LIST.replace('five', '5');
  await play.session([
    tools.read('list.txt'),
    play.claim(
      'a stale write is merged, and the model is told',
      play.afterSave('list.txt', LIST.replace('one', '1'), tools.write('list.txt', mine)),
      (answer) => answer.includes('was merged') && play.has('list.txt', mine.replace('one', '1')),
    ),
    play.claim('the next write from its old copy keeps the change too', tools.write('list.txt', `${mine}six\n`), () =>
      play.has('list.txt', `${mine}six\n`.replace('one', '1')),
    ),
  ]);
  await stage.guard('init', '--yes', '--no-merge');
}

async function brokenStore(play: Play): Promise<void> {
  const { tools, stage } = play;
  const damage = (): void => {
    for (const ending of ['', '-wal', '-shm']) stage.state.remove(`stillso.db${ending}`);
    stage.state.put('stillso.db', 'x'.repeat(5000));
  };
  await play.session([
    play.refused(
      'unverified',
      'while the store fails, a redirection over a file is refused',
      { ...tools.sh('echo lost > b.txt'), first: damage },
      () => play.has('b.txt', 'b\n'),
    ),
    play.claim('and a harmless command runs', tools.sh('echo ran > ran.txt'), () => play.has('ran.txt', 'ran\n')),
  ]);
}
