import { pathOf } from '../indexed.js';
import { resourceOf } from '../memory/names.js';
import { indexOf, readOf } from '../memory/read.js';
import { previewOf } from '../shapes/previews.js';
import { effectOn, type Inferred, onRecord, type Planning } from './effect.js';

/** A write relies on what its own dry run showed. That is repeated for this write alone, and never for another. */
export async function byPreview(planning: Planning): Promise<Inferred[]> {
  const { source, context, writes } = planning;
  const preview = previewOf(source, context.catalogue.get(source.tool));
  const stored = preview && (await context.knowledge.get(resourceOf(context.server, preview)));
  const read = stored && readOf(stored);
  const indexed = read && indexOf(read);
  // Any write of the agent's own since then may be why the outcome would now be another.
  if (!read || !indexed || writes.some(({ at }) => at > read.known.at)) return [];
  const relies = onRecord({ action: 'removes', sets: {} }, { path: pathOf(indexed.payload) as string[] }, planning);
  const changed = 'what this call would do has changed since its dry run';
  const part = { role: 'target', select: { by: 'all' }, relies, says: { changed }, how: { guessed: true } } as const;
  return [effectOn(read, part, { ...planning, mayProbe: () => true })];
}
