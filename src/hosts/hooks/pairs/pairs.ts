// Look-then-act pairs of command-line tools. A thing is probed only once the host has run a look at it.
import { homedir } from 'node:os';
import type { Pair } from '../../../config/pair-schema.js';
import { isWithin } from '../../../core/resources/file/author.js';
import { hasNewWords } from '../../../core/resources/file/formatting.js';
import { hideUnshown, readable, recover, shownLines } from '../../../core/resources/file/unshown.js';
import { type Effect, FORGOTTEN, isState, type Probed, type State } from '../../../core/resources/model.js';
import { comparing } from '../../../engine/comparing.js';
import type { Draft } from '../../../engine/draft.js';
import { sha256 } from '../../../platform/digest.js';
import { realPathNow } from '../../../profiles/files/disk.js';
import { holdsSecret } from '../../../profiles/files/secrets.js';
import type { HookContext } from '../context.js';
import type { Outcome } from '../dialect.js';
import { topOf } from '../shell/expand.js';
import { quoted } from '../shell/quote.js';
import { programsOf, type Step } from '../steps.js';
import { type Target, targetsOf } from './match.js';
import { probeTool } from './probe.js';
import { SHIPPED_PAIRS } from './shipped.js';

/** One thing that a call concerns. `fresh` says that it was as the agent knew it before the call. */
export type Paired = Pick<Target, 'role' | 'args'> & {
  readonly resource: string;
  /** The place of its pair in the list. */
  readonly pair: number;
  readonly cwd: string;
  readonly projects: readonly string[];
  readonly fresh: boolean;
  /** The call is the probe itself, as a refusal asks for it. */
  readonly asTold?: boolean;
};

const CHANGED_BY_PUSH = 'changed by a push';

function pairsOf(hook: HookContext): readonly Pair[] {
  return [...(hook.pairs ?? []), ...SHIPPED_PAIRS];
}

export async function checkPairs(
  steps: readonly Step[],
  draft: Draft,
  hook: HookContext,
): Promise<{ effects: Effect[]; paired: Paired[] }> {
  const [effects, paired] = [[] as Effect[], [] as Paired[]];
  for (const use of steps.filter((step) => step.kind === 'tool')) {
    for (const [index, pair] of pairsOf(hook).entries()) {
      if (pair.program !== use.program || use.cwd === undefined) continue;
      const projects = await projectsOf([
        use.cwd,
        ...steps.flatMap((step) => (step.kind === 'shell' ? step.folder : [])),
      ]);
      for (const { role, name, args } of await targetsOf(use, pair)) {
        // Which repository or cluster is meant may depend on the folder.
        const resource = `cli://${pair.program}/${sha256(`${topOf(use.cwd) ?? ''} ${name}`).slice(0, 16)}`;
        const known = await draft.get(resource, undefined);
        if (role === 'looks' ? !use.plain : !known) continue;
        // The probe is that of the look, which the host has run, whatever the act's own words are.
        const thing = {
          ...(role === 'looks' ? { args, cwd: use.cwd } : (known?.notes as Pick<Paired, 'args' | 'cwd'>)),
          role,
          resource,
          pair: index,
          projects,
        };
        const now = role === 'looks' ? undefined : await probe(thing, hook);
        const asTold = programsOf(steps).length === 1 && `${use.args}` === `${args}`;
        paired.push({ ...thing, asTold, fresh: isState(now) && now.digest === known?.digest });
        if (!known || !now || role !== 'acts') continue;
        const command = [pair.program, ...thing.args].map(quoted).join(' ');
        const label = [pair.program, ...thing.args].join(' ').replace(/ -\S* \S*json\S*| --json \S+/, '');
        const value =
          typeof known.value === 'string' && isState(now) ? readable(recover(known.value, `${now.value}`)) : undefined;
        const effect = comparing(resource, { ...known, value }, now, `what \`${label}\` shows`);
        const says = { changed: `${effect.label} changed after you looked` };
        effects.push({ ...effect, says, reread: hook.dialect.runCommand(command) });
      }
    }
  }
  return { effects, paired };
}

export async function settlePairs(
  paired: readonly Paired[],
  { isError, output = '' }: Outcome,
  draft: Draft,
  hook: HookContext,
): Promise<void> {
  for (const thing of paired) {
    const { resource, role, fresh, args, cwd } = thing;
    const known = await draft.get(resource, undefined);
    // A look that failed may never have run. It ends what was known, since it may also have shown that the thing is gone.
    if (role === 'looks' && (isError || output.trim() === '')) {
      if (known && /not ?found|could not resolve/i.test(output)) draft.add({ resource, state: FORGOTTEN });
      continue;
    }
    if (role !== 'looks' && !fresh) continue;
    const now = await probe(thing, hook);
    if (!isState(now)) {
      draft.add({ resource, state: FORGOTTEN });
      continue;
    }
    const text = typeof now.value === 'string' ? now.value : undefined;
    const had =
      typeof known?.value === 'string' && text !== undefined ? recover(known.value, text).split('\n') : undefined;
    const isShown = (line: string): boolean => output.includes(valueIn(line));
    // A table of names and counts does not show all that changed, and so does not clear it. A patch does.
    const news = had ? (text ?? '').split('\n').filter((line) => !had.includes(line)) : [];
    const showsAll = thing.asTold || /^diff --git /m.test(output);
    if (role === 'looks' && !showsAll && hasNewWords(news.map(valueIn).join(' '), output)) continue;
    const shown = new Set([
      ...(text ?? '').split('\n').filter(isShown),
      ...shownLines(known?.value as string | undefined),
    ]);
    const state: State = { digest: now.digest, value: text && hideUnshown(text, shown), notes: { args, cwd } };
    const learned = {
      resource,
      state,
      keys: pairsOf(hook)[thing.pair]?.forgetAfterPush ? [CHANGED_BY_PUSH] : undefined,
    };
    if (role === 'looks' && known && known.digest !== now.digest && hook.oncePrinted)
      await hook.oncePrinted([learned], output);
    else draft.add(learned);
  }
}

function valueIn(line: string): string {
  return line.replace(/^[^\s:]*: /, '').trim();
}

/** The agent's own push changes its pull request. */
export async function forgetPushed(draft: Draft): Promise<void> {
  for (const { resource } of await draft.find(CHANGED_BY_PUSH, 100, undefined))
    draft.add({ resource, state: FORGOTTEN });
}

async function probe({ pair: index, args, cwd, projects }: Omit<Paired, 'fresh'>, hook: HookContext): Promise<Probed> {
  const pair = pairsOf(hook)[index];
  const found = pair
    ? await probeTool(pair, args, cwd, projects, hook.limits.probeMs / 2)
    : { reason: 'no-probe' as const };
  const isSecret =
    isState(found) && (args.some((word) => /secret|credential|token/i.test(word)) || holdsSecret(`${found.value}`));
  return isSecret ? { digest: found.digest } : found;
}

/** The home folder is no project, or no program of the user's own could be run. */
async function projectsOf(folders: readonly string[]): Promise<string[]> {
  const home = await realPathNow(homedir());
  const roots = await Promise.all(
    folders.flatMap((folder) => [folder, topOf(folder) ?? folder]).map((it) => realPathNow(it)),
  );
  return [...new Set(roots)].filter((root) => !isWithin(home, root) && root !== '/');
}
