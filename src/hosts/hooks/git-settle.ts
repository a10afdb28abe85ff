// What the agent knows of a repository after a command line.
import { equal } from '../../core/json.js';
import { oneLine } from '../../core/printable.js';
import { afterLook, afterOwn, type Shown } from '../../core/resources/repository/learn.js';
import { differing, idIn, resolveRef, type Seen, type State } from '../../core/resources/repository/state.js';
import { Draft } from '../../engine/draft.js';
import { remember } from '../../engine/memory.js';
import { recall, showParts } from '../../profiles/git/repository.js';
import type { HookContext, Remarks } from './context.js';
import type { Outcome } from './dialect.js';
import { type GitMemo, OWN_PARTS } from './git-check.js';
import type { GitRead } from './steps.js';
import type { TreeMemo } from './tree/after.js';
import type { Dated } from './tree/standing.js';
import type { Trees } from './tree/trees.js';

export async function settleGit(
  { git, snapshots: earlier, causes }: TreeMemo & { readonly git: readonly GitMemo[] },
  snapshots: readonly Dated[],
  { isError, output = '' }: Outcome,
  draft: Draft,
  trees: Trees,
  hook: HookContext,
  remarks: Remarks,
): Promise<void> {
  // A script may commit, stage or switch branches. A test does not, so what moves during one is someone else's doing.
  const scripted = causes.some(
    ({ by, does }) => !by.startsWith('git ') && /^(?:unknown|rewrites|installs|switches)$/.test(does),
  );
  for (const { tree, state } of snapshots) {
    const [memo, before] = [
      git.find(({ root }) => root === tree.root),
      earlier.find((each) => each.tree.root === tree.root)?.state,
    ];
    if (!memo || !before || tree.withoutGit) continue;
    const repository = trees.repository(tree);
    const touches = scripted ? OWN_PARTS : memo.touches;
    const after = { ...state, refs: ownRefs(before, state, output) };
    const { seen } = await recall(draft, repository);
    const learned = (looks: GitMemo['looks']): Seen =>
      learnedFrom({ ...memo, touches, looks }, seen, before, after, state, isError);
    const sure = learned(hook.oncePrinted ? [] : memo.looks);
    showParts(draft, repository, changedFrom(seen, sure));
    if (hook.oncePrinted) {
      const later = new Draft(draft.call, draft.context);
      showParts(later, repository, changedFrom({ ...seen, ...sure }, learned(memo.looks)));
      await hook.oncePrinted(later.shown, output);
    }
    if (scripted && !memo.touches.includes('head') && before.head.branch !== after.head.branch)
      remarks.forAgent.push(
        `stillso: after this call, ${oneLine(after.head.branch, 100) || 'no branch'} is checked out.`,
      );
    if (!hook.parent || touches.length === 0) continue;
    const context = { ...draft.context, knowledge: hook.parent };
    const parents = new Draft(draft.call, context);
    const { seen: theirs } = await recall(parents, repository);
    showParts(parents, repository, changedFrom(theirs, afterOwn(theirs, before, after, touches)));
    for (const shown of parents.shown) await remember(shown, draft.call, context);
  }
}

/** The copy of a remote branch is known if the agent pushed it there, or was shown that it moved. An IDE fetches too. */
function ownRefs(before: State, after: State, output: string): State['refs'] {
  const local = Object.entries(after.refs).flatMap(([name, id]) => (name.startsWith('refs/heads/') ? id : []));
  const unseen = differing(before.refs, after.refs).filter((name) => {
    const id = idIn(after.refs, name);
    const shown = output.includes(`-> ${name.slice('refs/remotes/'.length)}`);
    return (
      name.startsWith('refs/remotes/') && id !== undefined && !shown && ![...local, after.head.commit].includes(id)
    );
  });
  const kept = Object.entries(after.refs).flatMap(([name, id]) => {
    const known = unseen.includes(name) ? idIn(before.refs, name) : id;
    return known === undefined ? [] : [[name, known]];
  });
  return Object.fromEntries(kept);
}

function changedFrom(seen: Seen, learned: Seen): Seen {
  return Object.fromEntries(Object.entries(learned).filter(([part, value]) => !equal(seen[part as keyof Seen], value)));
}

/** A line that failed may have done part of its work, and need not have shown anything. */
function learnedFrom(
  { touches, shown, looks }: GitMemo,
  seen: Seen,
  before: State,
  own: State,
  after: State,
  failed: boolean,
): Seen {
  let learned: Seen = {};
  const learn = (state: State, what: Shown): void => {
    learned = { ...learned, ...afterLook({ ...seen, ...learned }, state, failed ? {} : what) };
  };
  for (const { look, late } of looks) if (!late) learn(before, shownBy(look, before));
  learned = { ...learned, ...afterOwn({ ...seen, ...learned }, before, own, touches) };
  for (const what of shown) learn(after, what);
  for (const { look, late } of looks) if (late) learn(after, shownBy(look, after));
  return learned;
}

function shownBy({ parts, paths, refs = [], tip, names, refNames }: GitRead, state: State): Shown {
  const named = refs.flatMap((name) => (name.endsWith('/') ? name : (resolveRef(state.refs, name) ?? [])));
  return {
    parts,
    paths: paths?.length ? paths : undefined,
    refs: [...named, ...(tip ? [`refs/heads/${state.head.branch}`] : [])],
    tip,
    names,
    refNames,
    reviews: refs.length > 0 && !refs.some((name) => name.endsWith('/')),
  };
}
