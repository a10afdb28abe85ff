import { isList, isObject, type Json, type JsonObject } from '../../json.js';
import { locate } from '../../results/shape.js';
import { pick, someScalar } from '../../values.js';
import { valueAt } from '../merge/arguments.js';
import { fieldParts } from '../merge/fields.js';
import type { Part } from '../merge/parts.js';
import { viewParts } from '../merge/views.js';
import type { Action, Kind, StaleWrite, State } from '../model.js';
import { differences } from '../record/differences.js';
import { conflicts } from '../record/relevance.js';
import { takeIn, withSent } from '../record/take-in.js';
import type { TextUse } from './text.js';

/** How much of a record is compared: all of it and in order, all of it, the branches that the write selects, or its own fields. */
export type Extent = 'exact' | 'whole' | 'branch' | 'scalars';

/** A record, a list of records, or a text that shows one. With the extent `exact`, every difference conflicts. */
export type RecordReliance = {
  readonly kind: 'record';
  readonly extent: Extent;
  readonly action: Action;
  /** The nouns for what the record is. */
  readonly nouns?: readonly string[] | undefined;
  /** The keys that lead through the result's envelope to the record. */
  readonly path?: readonly string[] | undefined;
  /** The fields that the write replaces, with their new values. */
  readonly sets?: JsonObject | undefined;
  /** What it adds to figures, as `$inc` does. */
  readonly steps?: Readonly<Record<string, number>> | undefined;
  /** The write's short values, each with its argument's name. They may select a branch. */
  readonly terms?: Readonly<Record<string, string>> | undefined;
  /** The write's longer texts. */
  readonly texts?: readonly string[] | undefined;
  /** The fields that the write's tool can set. */
  readonly settable?: readonly string[] | undefined;
  /** The objects that the write sends its fields in, as `shipping` is in `{shipping: {name}}`. */
  readonly within?: readonly string[] | undefined;
  /** The write destroys something that no read showed, so a stamp may be the only sign of a change to it. */
  readonly blind?: boolean | undefined;
  /** The write says that the work is done, which it is whenever it was due. */
  readonly finishes?: boolean | undefined;
  /** The value is a list of the records that the write reaches, so a difference starts with the id of one. */
  readonly members?: boolean | undefined;
  /** How the write uses a text in the record. */
  readonly text?: TextUse | undefined;
  /** Fields whose changes mean nothing, by the user's word. */
  readonly noise?: readonly string[] | undefined;
};

/** Every difference but noise conflicts. */
export const EXACTLY: RecordReliance = { kind: 'record', extent: 'exact', action: 'replaces' };

export const record: Kind<RecordReliance> = {
  diff: (base, now, relies, alike) => differences(...sidesOf(base, now, relies), relies, alike),
  conflicts: (found, relies, base, now) => conflicts(found, relies, ...sidesOf(base, now, relies)),
  parts,
  takeIn,
  withSent,
};

function parts(write: StaleWrite, relies: RecordReliance): Part[] | undefined {
  const { action, extent, members, path = [] } = relies;
  if (relies.text || relies.blind || /^(?:removes|adds|remarks)$/.test(action)) return undefined;
  const sides = sidesOf(write.known, write.now, relies);
  if (typeof sides[0] === 'string' && typeof sides[1] === 'string')
    return viewParts([sides[0], sides[1]], write, extent === 'exact');
  // A filter's one match is a record like any other. Several would all be given the same merged value.
  const [was, now] = members ? sides.map((list) => (isList(list) && list.length === 1 ? list[0] : null)) : sides;
  if (!isObject(was) || !isObject(now)) return undefined;
  const stale = {
    ...write,
    conflicts: write.conflicts.map((each) => ({ ...each, at: each.at.slice(members ? 1 : 0) })),
  };
  const root = [...(valueAt(write.known.value, path) === undefined ? [] : path), ...(members ? [0] : [])];
  // In YAML or a table a number reads as text, so only a text can be carried from there into a call.
  const isText = (value: Json | undefined): boolean => !someScalar(value, (each) => typeof each !== 'string');
  const typed = write.now.text === undefined || /^\s*[[{]/.test(write.now.text) || !isText(now);
  return fieldParts([was, now], stale, action === 'replaces')?.map((part) => ({
    ...part,
    at: typed || (part.ours !== undefined && isText(part.ours)) ? part.at : undefined,
    from: part.from && [...root, ...part.from],
  }));
}

function sidesOf(base: State, now: State, { extent, path = [], text }: RecordReliance): [Json, Json] {
  const [was = null, is = null] = [base.value, now.value];
  // One more line can make a text stop being YAML, and a comment is lost in parsing.
  const asText = extent === 'exact' || text?.on === 'anchors' || text?.on === 'lines';
  const [wasText, isText] = [base.text ?? was, now.text ?? is];
  if (typeof wasText === 'string' && typeof isText === 'string' && (asText || typeof was !== typeof is))
    return [wasText, isText];
  const [a = was, b = is] = [locate(was, path)[0], locate(is, path)[0]];
  return [now.partial ? within(a, b) : a, base.partial ? within(b, a) : b];
}

/** A record, cut down to the fields that another has. */
export function within(value: Json, other: Json | undefined): Json {
  if (!isObject(value) || !isObject(other)) return value;
  const shared = Object.entries(pick(value, (name) => Object.hasOwn(other, name)));
  return Object.fromEntries(shared.map(([name, member = null]) => [name, within(member, other[name])]));
}
