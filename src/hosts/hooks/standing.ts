import { homedir } from 'node:os';
import { join, sep } from 'node:path';
import type { Limits } from '../../config/limits.js';
import type { Objection } from '../../core/verdict.js';
import { stateHome } from '../../platform/home.js';
import { realPath } from '../../profiles/files/disk.js';
import type { Store } from '../../store/store.js';
import { isFileWrite, type Step } from './steps.js';

/**
 * What stands against a call whatever the agent has seen: a skill that is not as pinned, or a hand on the guard's own
 * controls. The second is a courtesy, since an agent with a shell has many ways round it.
 */
export async function objectionToSteps(
  steps: readonly Step[],
  store: Store,
  limits: Limits,
): Promise<Objection | undefined> {
  for (const step of steps) {
    if (step.kind === 'administer') return forAPerson(`\`stillso ${step.command}\` is for a person to run`);
    if (step.kind === 'skill' || step.kind === 'skill-file') {
      const objection = await (await import('./skills.js')).objectionToSkill(step, store, limits);
      if (objection) return objection;
    }
    const paths = isFileWrite(step) ? [step.path] : (step.kind === 'opaque' && step.handles) || [];
    for (const path of paths) {
      if (isInstalled(path) || (await isGuardState(await realPath(path))))
        return forAPerson("the guard's own state is for a person to change");
    }
  }
  return undefined;
}

/** Whether a real path is the state folder or among the guard's files in it. The folder may hold other things too. */
export async function isGuardState(path: string): Promise<boolean> {
  const home = await realPath(stateHome());
  return path === home || path.startsWith(join(home, 'stillso.'));
}

/** Whether a path is the launcher or the copy that it starts. Without them, every hook fails and lets its call run. */
function isInstalled(path: string): boolean {
  return `${path}${sep}`.startsWith(join(homedir(), '.stillso', sep));
}

function forAPerson(what: string): Objection {
  return { code: 'denied', what, next: 'Tell your user what you meant to do, and leave it to them.' };
}
