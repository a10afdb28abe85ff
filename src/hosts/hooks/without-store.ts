import { statSync } from 'node:fs';
import { realPath } from '../../profiles/files/disk.js';
import { isGuardState } from './standing.js';
import { isFileWrite, type Step } from './steps.js';

/**
 * Whether a call must wait for the store, because only the store can tell if it would destroy someone's work. The rest
 * of the shell goes on, since it takes that to find the fault and mend it.
 */
export async function needsStore(steps: readonly Step[]): Promise<boolean> {
  for (const step of steps) if (await couldBeStale(step)) return true;
  return false;
}

async function couldBeStale(step: Step): Promise<boolean> {
  if (step.kind === 'git-write') {
    const { command } = step;
    return command?.name === 'set-ref' ? command.overwrites !== undefined : !!command && command.name !== 'fetch';
  }
  if (!isFileWrite(step)) return false;
  if (!step.inShell) return true;
  return step.kind !== 'amend' && isFile(step.path) && !(await isGuardState(await realPath(step.path)));
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
