import type { Ran } from '../../core/entry.js';
import { isGuardState, type Touches } from '../../gate/trust/host.js';
import { realPathNow, statOf } from '../../profiles/files/disk.js';
import { isFileWrite, programsOf, type Step } from './steps.js';

const MOST_LOGGED = 8;
/** Any other program that is given one of the guard's files is taken to read it. */
const HANDLERS = /^(?:sqlite3|chmod|chown)$/;

export function touchesOf(steps: readonly Step[]): Touches {
  return {
    commands: steps.flatMap((step) => (step.kind === 'administer' ? [step.command] : [])),
    paths: steps.flatMap(changedBy),
    ran: ranBy(steps),
    skills: steps.filter((step) => step.kind === 'skill' || step.kind === 'skill-file'),
  };
}

/** A word that a program may run is named only if it is a file, since another may be a password. */
function ranBy(steps: readonly Step[]): Ran {
  const named = steps.flatMap((step) =>
    step.kind === 'run' ? [step.path].filter(statOf) : step.kind === 'opaque' ? (step.paths ?? []) : changedBy(step),
  );
  const [programs, files] = [programsOf(steps), [...new Set(named)].slice(0, MOST_LOGGED)];
  return { programs: programs.length > 0 ? programs : undefined, files: files.length > 0 ? files : undefined };
}

function changedBy(step: Step): readonly string[] {
  if (isFileWrite(step)) return [step.path];
  if (step.kind === 'wipe') return [step.folder];
  if (step.kind !== 'opaque') return [];
  return [...(step.live ?? []), ...(HANDLERS.test(step.program ?? '') ? (step.paths ?? []) : [])];
}

/** Whether only the store could tell if the call would destroy someone's work. */
export async function couldDestroy(steps: readonly Step[]): Promise<boolean> {
  for (const step of steps) if (await couldBeStale(step)) return true;
  return false;
}

async function couldBeStale(step: Step): Promise<boolean> {
  if (step.kind === 'git-write') {
    const { command } = step;
    return command?.name === 'set-ref' ? command.overwrites !== undefined : !!command && command.name !== 'fetch';
  }
  if (step.kind === 'wipe') return true;
  if (!isFileWrite(step)) return false;
  if (!step.inShell) return true;
  return (
    step.kind !== 'amend' && statOf(step.path)?.isFile() === true && !(await isGuardState(await realPathNow(step.path)))
  );
}
