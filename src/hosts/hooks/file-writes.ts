// A host's write to one file: its effect, and what the agent knows afterwards.
import { authorDuringWrite } from '../../core/resources/file/author.js';
import {
  type Attributed,
  type Author,
  attributed,
  type FileState,
  isAsKnown,
  withNotes,
} from '../../core/resources/file/state.js';
import { recover, shownLines } from '../../core/resources/file/unshown.js';
import type { FileReliance } from '../../core/resources/kinds/file.js';
import { type Effect, FORGOTTEN, isAbsent } from '../../core/resources/model.js';
import type { Draft } from '../../engine/draft.js';
import { statOf } from '../../profiles/files/disk.js';
import { type Change, fileEffect, foretold, formerDigests, isFresh, type Sides } from '../../profiles/files/effects.js';
import { LOCAL_FILES, lastKnown, upgradeFile } from '../../profiles/files/known.js';
import { showFile, toKeep } from '../../profiles/files/shows.js';
import type { Place } from '../../profiles/files/state.js';
import type { HookContext } from './context.js';
import { look, sameButForSpace } from './file-reads.js';
import type { FileWrite } from './steps.js';
import { keepAuthor } from './tree/memory.js';

/** A write's sides once the tree has been consulted, and the words for its refusal. */
export type Judged = { readonly sides: Sides; readonly words?: Pick<FileReliance, 'what' | 'by'> };

/** What the check of one write tells its settling. It is stored, so it holds no content. */
export type Writing = {
  readonly kind: FileWrite['kind'];
  readonly inShell: boolean | undefined;
  readonly place: Place;
  /** The digest of what was on the disk. */
  readonly found: string | undefined;
  /** The digest that the write leaves, where it can be foretold. */
  readonly expected: string | undefined;
  /** Tells a folder that is to be removed from one that the same line makes in its place. */
  readonly folder: string | undefined;
  readonly moves: boolean;
  /** The file held nothing of someone else's. */
  readonly fresh: boolean;
  /** Whose doing the unseen change in it was. */
  readonly became?: Attributed | undefined;
  readonly at: number;
};

/** Past this, some host does not show a file whole. */
const LONG_TEXT = 8000;
const MOST_REMOVED = 2000;
const READ_THE_CHANGE = 'If the file is too long to be shown whole, read the lines that changed.';

/** Whether the write meets only what the agent has seen, so that the tree has nothing to add. */
export function isPlain({ kind }: FileWrite, { known, now }: Sides): boolean {
  if (!now || kind === 'delete') return !now;
  if (!known || known.notes?.extent === 'outside') return kind === 'edit' || isAbsent(now);
  return isAsKnown(known, now) && (kind === 'edit' || known.notes?.extent === 'whole');
}

/** Without `judged`, the file is a log or a build's output, and the write relies on nothing. */
export function checkWrite(
  write: FileWrite,
  found: Sides,
  judged: Judged | undefined,
  at: number,
): { effects: Effect[]; writing: Writing } {
  const { sides = found, words } = judged ?? {};
  const { place } = sides;
  const { known, now } = sides;
  const { kind, inShell } = write;
  const empty = now !== undefined && isAbsent(now);
  // A command's output that finds no file destroys nothing, and does not bring back an old copy.
  const creates = empty && kind === 'alter' && inShell === true;
  const leaves = foretold(changeOf(write), sides);
  const expected = leaves?.digest;
  const writing = {
    kind,
    inShell,
    place,
    found: now?.digest,
    expected,
    folder: kind === 'delete' ? identityOf(place.path) : undefined,
    moves: kind === 'delete' && write.moves === true,
    fresh: creates || !judged || isFresh(sides),
    became: now && attributed(sides.known, now),
    at,
  };
  // A host will not read a file that is not there.
  if (!judged || kind === 'amend' || creates || (empty && !known && !sides.elsewhere)) return { effects: [], writing };
  const advice = (now?.notes?.size ?? 0) > LONG_TEXT ? READ_THE_CHANGE : undefined;
  // With the text of a stale write, the engine can tell whether it keeps the change, or merge the two.
  const after =
    kind === 'overwrite' && !inShell && (!writing.fresh || writing.became?.author === 'uncertain') ? leaves : undefined;
  return { effects: [{ ...fileEffect(changeOf(write), sides, words), advice, after }], writing };
}

function changeOf(write: FileWrite): Change {
  if (write.kind === 'overwrite') return { use: 'replaces', text: write.text };
  if (write.kind === 'edit') return { use: 'edits', edits: write.edits, keepsLineEnds: true };
  return { use: write.kind === 'delete' ? 'removes' : 'replaces' };
}

/** Until the host says how a write ended, the file may be as it was or as the write leaves it. */
export async function expectWrite(draft: Draft, { place, expected }: Writing): Promise<void> {
  const known = expected !== undefined && (await lastKnown(draft, place.resource));
  if (known) showFile(draft, place, { ...known, alsoAccept: [...(known.alsoAccept ?? []), expected].slice(-4) });
}

/** Brings knowledge up to a write that the host ran. `write` has its content. A step of a command line may have been skipped. */
export async function settleWrite(
  draft: Draft,
  writing: Writing,
  write: FileWrite | undefined,
  hook: HookContext,
): Promise<void> {
  const { kind, inShell, place, found, expected, fresh } = writing;
  // What an append leaves is attributed like the change of any other program.
  if (kind === 'amend') return;
  const now = await look(place);
  if (kind === 'delete')
    return now?.digest === found && identityOf(place.path) === writing.folder
      ? undefined
      : forgetRemoved(draft, place, writing.moves);
  if (inShell && now?.digest === found && found !== expected) return;
  const known = await lastKnown(draft, place.resource);
  // A host may check several edits of one file before it runs the first, so each builds on the one settled before.
  const before: Sides = { place, known: known && { ...known, alsoAccept: undefined }, now: undefined };
  const after = write && foretold(changeOf(write), before);
  const unseen = kind === 'edit' && writing.became?.author !== 'agent' ? writing.became : undefined;
  const kept = after ?? known;
  if (unseen && now && kept)
    return showFile(
      draft,
      place,
      withNotes(kept, {
        became: { ...unseen, digest: now.digest, isMerge: unseen.isMerge && now.digest === expected },
      }),
    );

  const differs = after && now?.digest !== expected && now?.digest !== after.digest;
  const author =
    differs && now && (fresh || kind === 'overwrite') ? authorOfRest(after, now, writing, draft, hook) : undefined;
  if (differs && author !== 'agent')
    return showFile(
      draft,
      place,
      author && now ? withNotes(after, { became: { digest: now.digest, author, by: "the host's hook" } }) : after,
    );
  if (!now || (!fresh && kind !== 'overwrite' && after?.digest !== now.digest))
    return after && showFile(draft, place, after);
  const extent = after?.notes?.extent ?? (kind === 'edit' ? known?.notes?.extent : undefined) ?? 'part';
  if (kind === 'edit' && extent !== 'whole' && known?.notes?.own)
    await keepAuthor(draft, place.path, found, now.digest);
  const shown = [...shownLines(after?.value), ...shownLines(known?.value)];
  showFile(draft, place, toKeep(place, withNotes(now, { extent, own: true, formerly: formerDigests(known) }), shown));
}

/** The file is not as the write left it: the host changed its line ends, a hook formatted it, or someone saved it. */
function authorOfRest(
  after: FileState,
  now: FileState,
  writing: Writing,
  draft: Draft,
  hook: HookContext,
): Author | undefined {
  if (after.value === undefined || now.value === undefined)
    return writing.kind === 'overwrite' ? 'uncertain' : undefined;
  const written = recover(after.value, now.value);
  if (sameButForSpace(written, now.value)) return 'agent';
  const change = { path: writing.place.path, written, now: now.value, ms: draft.at - writing.at };
  return authorDuringWrite({ ...change, hasAfterHooks: hook.hasAfterHooks() }, writing.kind === 'overwrite');
}

/** What a build puts in the place of a removed file or folder is nobody's work to protect. */
async function forgetRemoved(draft: Draft, { resource }: Place, moved: boolean): Promise<void> {
  const all = moved ? [] : await draft.find(LOCAL_FILES, MOST_REMOVED, upgradeFile);
  draft.add({ resource, state: FORGOTTEN });
  for (const { resource: inner } of all)
    if (inner.startsWith(`${resource}/`)) draft.add({ resource: inner, state: FORGOTTEN });
}

/** A file system soon gives the same number out again. */
function identityOf(path: string): string | undefined {
  const stats = statOf(path);
  return stats && `${stats.ino} ${stats.birthtimeMs}`;
}
