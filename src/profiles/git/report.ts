import type { Git } from './run-git.js';

/** What git prints of a repository's state. */
export type Report = { readonly status: string; readonly refs: string; readonly stash: string };

export const FILTERS: readonly string[] = ['config', '--name-only', '--get-regexp', '^filter[.].*[.]'];
export const FILTER_OFF: readonly string[] = ['clean=', 'smudge=', 'process=', 'required=false'];
export const REFS: readonly string[] = [
  'for-each-ref',
  '--format=%(refname) %(objectname)',
  'refs/heads',
  'refs/remotes',
  'refs/tags',
  'refs/stash',
];
export const STASH: readonly string[] = ['rev-list', '--walk-reflogs', 'refs/stash', '--'];
export const STATUS: readonly string[] = [
  'status',
  '--porcelain=v2',
  '-z',
  '--branch',
  '--no-ahead-behind',
  '--no-renames',
  '--untracked-files=all',
  '--ignore-submodules=dirty',
];

export async function reportOf(root: string, git: Git): Promise<Report> {
  const [status, refs] = await Promise.all([
    withoutFilters(root, git).then((options) => git(root, [...options, ...STATUS])),
    git(root, REFS),
  ]);
  return { status, refs, stash: refs.includes('refs/stash ') ? await git(root, STASH) : '' };
}

/** The options that switch off every configured filter, which git would otherwise run on a file to compare it. */
async function withoutFilters(root: string, git: Git): Promise<string[]> {
  const keys = await git(root, FILTERS);
  const filters = new Set(keys.split('\n').flatMap((key) => /^filter\..*\./s.exec(key) ?? []));
  return [...filters].flatMap((filter) => {
    if (filter.includes('=')) throw new Error('the repository has a filter that cannot be switched off');
    return FILTER_OFF.flatMap((setting) => ['-c', filter + setting]);
  });
}
