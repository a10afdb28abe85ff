import { isObject, type Json } from '../../../core/json.js';
import { words } from '../../../core/lexicon/words.js';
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
  const noise = [...planning.noise, ...fieldsOfRun(indexed.payload.node)];
  const path = pathOf(indexed.payload) as string[];
  const relies = onRecord({ action: 'removes', sets: {} }, { path }, { ...planning, noise });
  const changed = 'what this call would do has changed since its dry run';
  const part = { role: 'target', select: { by: 'all' }, relies, says: { changed }, how: { guessed: true } } as const;
  return [effectOn(read, part, { ...planning, mayProbe: () => true })];
}

/** Each run has its own `plan_id`, `duration_ms` and times, such as a `cutoff` or the name of a backup. */
function fieldsOfRun(preview: Json): string[] {
  const isOfRun = ([name, value]: [string, Json | undefined]): boolean =>
    (/^(?:plan|job|run|operation|preview)(?: id)?$|\b(?:duration|elapsed|ms)\b/.test(words(name).join(' ')) &&
      /^[\w.-]*\d[\w.-]*$/.test(String(value))) ||
    (typeof value === 'string' && /^\S*\d{4}-?\d\d-?\d\d[T_ -]\d\d\S*$/.test(value));
  return Object.entries(isObject(preview) ? preview : {}).flatMap((field) => (isOfRun(field) ? field[0] : []));
}
