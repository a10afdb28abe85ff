// The fields that a write sends, in their common spellings: plain, wrapped, in a batch, or as a name beside a value.
import { isList, isObject, type Json, type JsonObject } from '../../../core/json.js';
import { isContainer, roleOf } from '../../../core/lexicon/fields.js';
import { meaningOfName } from '../../../core/lexicon/meaning.js';
import { nounsIn } from '../../../core/lexicon/verbs.js';
import { words } from '../../../core/lexicon/words.js';
import { overlap } from '../../../core/results/shape.js';
import { pick } from '../../../core/values.js';
import { isOwnId, type WriteIntent } from '../intent.js';
import { isFilterName } from './filters.js';

type Field = [name: string, value: Json];

export function isAdditive(name: string): boolean {
  return /^(?:add|append|prepend|remove|push|pull|inc|increment|add to set)\b|\b(?:add|append|prepend|to add|to remove)$/.test(
    words(name).join(' '),
  );
}

/** One under `$push` or the like is named `add_…`. */
export function fieldsSentBy(write: WriteIntent): Field[] {
  const namesOne = namesOneRecord(write);
  const inObject = (object: JsonObject, outer: string, additive: boolean): Field[] =>
    Object.entries(withPair(object, namesOne)).flatMap(([name, value]): Field[] => {
      if (value === undefined || (isFilterName(name) && name !== 'query')) return [];
      if (isObject(value) && !isOneField(name, outer, write))
        return inObject(value, name, additive || isAdditive(name));
      const records = isList(value) && value.length > 0 && value.every(isObject) ? (value as JsonObject[]) : [];
      const isGeneric = /^(?:inputs|updates|items|records|operations|patch(?:es)?|ops)$/.test(name);
      if (records.length === 0 || !(isGeneric || (!namesOne && overlap(nounsIn(name), write.nouns))))
        return [[additive ? `add_${name}` : name, value]];
      // Beside an order's own id, `items` is a list of that order, which the write replaces.
      const isOwnList = write.effect === 'adds' || (namesOne && !records.every((each) => pairIn(each)));
      return [
        ...(isOwnList ? [[name, value] as Field] : []),
        ...records.flatMap((each) => inObject(each, name, additive)),
      ];
    });
  return inObject(write.call.args, '', false);
}

/** `labels: {tier: "web"}` and `properties: {Owner: {people: […]}}` each set one field, whatever is inside. */
function isOneField(name: string, outer: string, { nouns }: WriteIntent): boolean {
  if (/^(?:properties|fields)$/.test(outer)) return true;
  return /^(?:state|mark|caption)$/.test(meaningOfName(name)) && !overlap(nounsIn(name), nouns);
}

/** `{field: "title", value: "New"}` is `{title: "New"}`, where something else says which record is meant. */
function withPair(object: JsonObject, namesOne: boolean): JsonObject {
  const [key, field] = (namesOne && pairIn(object)) || [];
  if (key === undefined || field === undefined) return object;
  return { ...pick(object, (name) => ![key, 'value', 'op'].includes(name)), [field]: object.value ?? null };
}

/** The member that names a field, and that field. A path into a list names a position. */
function pairIn(object: JsonObject): [key: string, field: string] | undefined {
  const isPatch = typeof object.op === 'string' && !/\/(?:\d+|-)(?:\/|$)/.test(String(object.path));
  const key = Object.keys(object).find(
    (name) => /^(?:field|property|attribute)(?:_?name)?$/i.test(name) || (isPatch && name === 'path'),
  );
  const field = key !== undefined && typeof object[key] === 'string' ? object[key].split('/').at(-1) : undefined;
  return key && field && roleOf(field) !== 'id' && (isPatch || 'value' in object) ? [key, field] : undefined;
}

/** Whether the write's `value` is that of one field which it names, and so no whole content. */
export function setsNamedField(write: WriteIntent): boolean {
  const objects = [write.call.args, ...write.members.map(([, value]) => value).filter(isObject)];
  return namesOneRecord(write) && objects.some((each) => pairIn(each) !== undefined);
}

function namesOneRecord(write: WriteIntent): boolean {
  // Beside `records`, a `baseId` says where they are.
  const isOfBatch = (name: string): boolean =>
    !isOwnId(name, write) && write.members.some(([other]) => other === 'records');
  return write.candidates.some(
    ({ name, holders }) =>
      holders.length === 1 && /^(?:id|reference)$/.test(roleOf(name)) && !isContainer(name) && !isOfBatch(name),
  );
}
