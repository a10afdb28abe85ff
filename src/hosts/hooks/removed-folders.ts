// What an agent knew of the files in a folder ends when it removes the folder, as it does when it removes one file.
import { statSync } from 'node:fs';
import type { Knowledge } from '../../core/observation.js';
import type { Step as Moment } from '../../profiles/files/seen.js';
import type { Place } from '../../profiles/files/state.js';

export function noteRemoval({ knowledge, call, at }: Moment, folder: Place, identity: string): Promise<void> {
  const source = { tool: call.tool, args: {} };
  return knowledge.put({ resource: markOf(folder.resource), at, source, facts: identity });
}

/** A folder that was only moved away, and is back, was not removed. */
export async function removedSince(knowledge: Knowledge, { resource }: Place, at: number): Promise<boolean> {
  for (let cut = resource.indexOf('/', 'file:///'.length); cut > 0; cut = resource.indexOf('/', cut + 1)) {
    const folder = resource.slice(0, cut);
    const mark = await knowledge.get(markOf(folder));
    if (mark && mark.at > at && mark.facts !== identityOf(new URL(folder))) return true;
  }
  return false;
}

/** A file system soon gives the same number out again. */
export function identityOf(path: string | URL): string | undefined {
  try {
    const { ino, birthtimeMs } = statSync(path);
    return `${ino} ${birthtimeMs}`;
  } catch {
    return undefined;
  }
}

function markOf(folder: string): string {
  return `${folder}?removed`;
}
