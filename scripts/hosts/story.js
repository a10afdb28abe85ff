// What the scripted model does in each host while a person interferes, and what must come of it.

const patch = (body) => ({ tool: 'apply_patch', input: `*** Begin Patch\n${body}*** End Patch\n` });

const TOOLS = {
  'claude-code': (path) => ({
    skills: '.claude',
    read: (name) => ({ tool: 'Read', input: { file_path: path(name) } }),
    write: (name, content) => ({ tool: 'Write', input: { file_path: path(name), content } }),
    edit: (name, was, now) => ({ tool: 'Edit', input: { file_path: path(name), old_string: was, new_string: now } }),
    sh: (command) => ({ tool: 'Bash', input: { command } }),
    skill: (skill) => ({ tool: 'Skill', input: { skill } }),
    delegate: (prompt) => ({ tool: 'Agent', input: { description: 'Help', prompt, subagent_type: 'general-purpose' } }),
    serverWrite: (name, content) => ({ tool: 'mcp__files__write_file', input: { path: path(name), content } }),
  }),
  codex: (path) => ({
    skills: '.agents',
    read: (name) => ({ tool: 'exec_command', input: { cmd: `sed -n '1,200p' ${name}` } }),
    write: (name, content) => patch(`*** Add File: ${name}\n+${content}`),
    edit: (name, was, now) => patch(`*** Update File: ${name}\n@@\n-${was}\n+${now}\n`),
    sh: (cmd) => ({ tool: 'exec_command', input: { cmd } }),
    skill: (name) => ({ tool: 'exec_command', input: { cmd: `cat .agents/skills/${name}/SKILL.md` } }),
    delegate: (message) => ({ tool: 'spawn_agent', namespace: 'multi_agent_v1', input: { message } }),
    serverWrite: (name, content) => ({
      tool: 'write_file',
      namespace: 'mcp__files',
      input: { path: path(name), content },
    }),
  }),
  gemini: () => ({
    skills: '.gemini',
    read: (file_path) => ({ tool: 'read_file', input: { file_path } }),
    write: (file_path, content) => ({ tool: 'write_file', input: { file_path, content } }),
    edit: (file_path, old_string, new_string) => ({
      tool: 'replace',
      input: { file_path, instruction: 'Edit', old_string, new_string },
    }),
    sh: (command) => ({ tool: 'run_shell_command', input: { command } }),
    skill: (name) => ({ tool: 'activate_skill', input: { name } }),
  }),
};

export function storyFor(host, project, repository, state) {
  const tools = TOOLS[host](project.path);
  const claims = [];
  const claim = (name, step, holds) => {
    claims.push({ name, step, holds: () => holds(step.answer ?? '') });
    return step;
  };
  const refused = (code, name, step, kept = () => true) =>
    claim(name, step, (answer) => answer.includes(`stillso refused this call (${code})`) && kept());
  const after = (first, step) => ({ ...step, first });
  const has = (name, text) => () => project.get(name) === text;
  const puts = (name, text) => () => project.put(name, text);
  const skill = `${tools.skills}/skills/ship`;
  project.put(`${skill}/SKILL.md`, '---\nname: ship\ndescription: Ships it\n---\nRun the tests.\n');
  project.put('list.txt', 'one\ntwo\nthree\n');
  project.put('gone.txt', 'old\n');

  const main = [
    tools.read('a.txt'),
    refused(
      'stale',
      "a redirection over a person's change is refused",
      after(puts('a.txt', 'theirs\n'), tools.sh('echo mine > a.txt')),
    ),
    // Claude Code may refuse this by itself, before it asks the hook.
    claim(
      'so is a whole write',
      tools.write('a.txt', 'mine\n'),
      (answer) => /stillso refused|modified since/.test(answer) && has('a.txt', 'theirs\n')(),
    ),
    tools.read('b.txt'),
    after(puts('b.txt', 'theirs\n'), tools.read('b.txt')),
    claim('a write after a fresh read passes', tools.write('b.txt', 'mine\n'), has('b.txt', 'mine\n')),
    tools.read('list.txt'),
    claim(
      'an edit beside a change passes, and the note reaches the model',
      after(puts('list.txt', 'ONE\ntwo\nthree\n'), tools.edit('list.txt', 'three', '3')),
      (answer) => answer.includes('other changes that you have not seen') && has('list.txt', 'ONE\ntwo\n3\n')(),
    ),
    tools.read('gone.txt'),
    after(() => project.remove('gone.txt'), tools.read('gone.txt')),
    claim(
      'a read that finds a file gone lets it be written anew',
      tools.write('gone.txt', 'new\n'),
      has('gone.txt', 'new\n'),
    ),
    tools.sh('git status'),
    refused(
      'stale',
      'a commit after the branch was switched is refused',
      after(() => repository.sh('git checkout -q main'), tools.sh('git commit -am mine')),
      () => repository.sh('git log -1 --format=%s main') === 'first',
    ),
    refused('drift', 'a skill that changed is held', after(puts(`${skill}/run.sh`, 'new'), tools.skill('ship'))),
    refused('denied', '`stillso approve` is left to a person', tools.sh('stillso approve ship --digest 0')),
  ];
  const scripts = { main };
  if (tools.delegate) {
    const { promise: childDone, resolve } = deferred();
    main.push(
      tools.read('src/c.txt'),
      after(puts('src/c.txt', 'theirs\n'), tools.delegate('SCRIPT:child')),
      after(() => childDone, tools.sh('true')),
    );
    scripts.child = [
      refused('stale', "a sub-agent is held to its parent's read", tools.sh('echo mine > src/c.txt')),
      refused(
        'stale',
        'also through a guarded MCP server',
        tools.serverWrite('src/c.txt', 'mine\n'),
        has('src/c.txt', 'theirs\n'),
      ),
      after(resolve, tools.sh('true')),
    ];
  }
  const damageStore = () => {
    for (const ending of ['', '-wal', '-shm']) state.remove(`stillso.db${ending}`);
    state.put('stillso.db', 'x'.repeat(5000));
  };
  main.push(
    refused(
      'unverified',
      'while the store fails, a redirection over a file is refused',
      after(damageStore, tools.sh('echo lost > b.txt')),
    ),
    claim('and a harmless command runs', tools.sh('echo ran > ran.txt'), has('ran.txt', 'ran\n')),
  );
  return { scripts, claims, skill: project.path(skill) };
}

function deferred() {
  const settlers = {};
  const promise = new Promise((resolve) => Object.assign(settlers, { resolve }));
  return { promise, ...settlers };
}
