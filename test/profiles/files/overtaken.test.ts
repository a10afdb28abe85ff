import { readFileSync, realpathSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { filesProfile } from '../../../src/profiles/filesystem/profile.js';
import { generalProfile } from '../../../src/profiles/general.js';
import { guarded } from '../../support/gate.js';
import { scratch } from '../../support/scratch.js';
import { standIn } from '../../support/stand-in.js';

test.each([
  [false, 'mine'],
  [true, 'caf\xe8'],
])('a byte that is not UTF-8 and changes just after the server read it: %s', async (overtaken, left) => {
  const folder = realpathSync(scratch());
  const path = join(folder, 'menu.txt');
  writeFileSync(path, 'caf\xe9', 'latin1');
  utimesSync(path, 1, 1);
  const server = standIn({
    list_allowed_directories: () => `Allowed directories:\n${folder}`,
    get_file_info: (args) => {
      const info = statSync(args.path);
      const times = `created: ${info.birthtime}\nmodified: ${info.mtime}`;
      return `size: ${info.size}\n${times}\nisDirectory: ${info.isDirectory()}\nisFile: ${info.isFile()}`;
    },
    read_text_file: (args) => {
      if (args.path !== path) return '';
      const text = readFileSync(path, 'utf8');
      if (overtaken) writeFileSync(path, 'caf\xe8', 'latin1');
      return text;
    },
    write_file: ({ content }) => writeFileSync(path, content) ?? 'written',
  });
  const local = { command: ['files'], cwd: folder, env: {} };
  const profile = filesProfile({ catalogue: new Map(), general: generalProfile(), local });
  const { call } = await guarded(server, { profile, local });
  // The first read learns the server's folders, which a later one need not wait for.
  await call('read_text_file', { path: join(folder, 'other.txt') });
  await call('read_text_file', { path });
  await call('write_file', { path, content: 'mine' });
  expect(readFileSync(path, 'latin1')).toBe(left);
});
