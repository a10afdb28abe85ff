// The messages of one conversation.
import { isList, isObject, type Json, stringify } from '../../../core/json.js';
import { meaningOfName } from '../../../core/lexicon/meaning.js';
import { membersOf, pick } from '../../../core/values.js';

/** A message's flags and its place in the listing may change, so it is known by its sender, subject and date. */
export function inThread(entry: Json, subject: string, sender?: string): Json[] {
  const has = (text: Json | undefined, part: string | undefined): boolean =>
    part !== undefined &&
    stringify(text ?? '')
      .toLowerCase()
      .includes(stringify(part).slice(1, -1).toLowerCase());
  if (typeof entry === 'string')
    return (has(entry, subject) || has(entry, sender)) && /@/.test(entry)
      ? [entry.replace(/[^\p{L}\d@:.-]+|\bunread\b/giu, ' ').trim()]
      : [];
  const isIn = isObject(entry) && (has(entry.subject, subject) || has(entry.from ?? entry.sender, sender));
  return isIn ? [pick(entry, (field) => /^(?:from|sender|subject|date|text|snippet|preview)$/.test(field))] : [];
}

/** What was said in the thread that a record holds. */
export function repliesIn(record: Json): Json[] {
  const threads = isObject(record)
    ? membersOf(record).filter(([name]) => /^(?:thread|replies|messages)$/.test(name))
    : [];
  return threads
    .flatMap(([, replies]) => (isList(replies) ? replies.filter(isObject) : []))
    .flatMap((reply) => Object.values(pick(reply, (name) => meaningOfName(name) === 'prose')).slice(0, 1) as Json[]);
}
