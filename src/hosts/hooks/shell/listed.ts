// The files that a command may run when only the shell can tell which, as in `ls *.sh | xargs bash`.
import { dirname, relative } from 'node:path';
import type { Run } from '../steps.js';
import { shapeOf } from './expand.js';
import { foundBy } from './find.js';
import type { Invocation } from './invocation.js';
import { known, parseArgs, pathsOf } from './words.js';

/** A command whose output went to the line and not to the agent. */
export type Listing = Pick<Invocation, 'program' | 'args' | 'cwd'>;

/** It stands in for an unknown word, to learn whether the program would run it. */
const ANY = '/@any';
const MOST_LISTINGS = 6;

export function runsOfUnknown(call: Invocation, listings: readonly Listing[]): Run[] {
  if (call.isTrial || !call.args.includes(undefined) || (listings.length === 0 && !call.found)) return [];
  const steps = call.translate({ ...call, isTrial: true, args: call.args.map((arg) => arg ?? ANY) });
  if (!steps.some((step) => step.kind === 'run' && step.path.endsWith(ANY.slice(1)))) return [];
  return call.found?.map(asRun) ?? listed(listings);
}

export function listed(listings: readonly Listing[]): Run[] {
  return listings.slice(-MOST_LISTINGS).flatMap(listedBy);
}

function listedBy({ program, args, cwd }: Listing): Run[] {
  if (!cwd || !/^(?:ls|find|fd|echo|printf|git|grep|rg)$/.test(program)) return [];
  const found = program === 'find' && foundBy({ args, cwd });
  if (found) return found.map(asRun);
  const names = known(parseArgs(args).operands);
  if (program === 'ls' && names.length === 0) return [asRun({ folder: cwd, picks: (path) => dirname(path) === cwd })];
  return names.flatMap((name) =>
    name.includes('*')
      ? asRun({ folder: cwd, picks: (path) => shapeOf(name)?.test(relative(cwd, path)) === true })
      : pathsOf([name], cwd).map((folder) => asRun({ folder })),
  );
}

function asRun({ folder, picks }: { folder: string; picks?: (path: string) => boolean }): Run {
  return { kind: 'run', path: folder, only: picks && { test: picks } };
}
