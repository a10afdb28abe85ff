/** The lower-case words of a name in any casing: `getHTTPStatus`, `get-http-status` and `get_http_status` agree. */
export const words = memoised(
  (name): readonly string[] =>
    name
      .slice(0, 200)
      .match(/\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|\p{Lo}+|\d+/gu)
      ?.map(lower) ?? [],
);

function lower(word: string): string {
  return word.toLowerCase();
}

/** A set from a list of words with spaces between them. */
export function wordSet(list: string): ReadonlySet<string> {
  return new Set(list.trim().split(/\s+/));
}

/** Good enough to see that two names speak of one thing. */
export function singular(word: string): string {
  if (word.endsWith('ies')) return `${word.slice(0, -3)}y`;
  if (/(?:ss|x|ch|sh|tus)es$/.test(word)) return word.slice(0, -2);
  return word.length > 2 && /[^su]s$/.test(word) ? word.slice(0, -1) : word;
}

/** Remembers the answers of a function of a name. Names come from outside, so the memory is bounded. */
export function memoised<T>(compute: (name: string) => T): (name: string) => T {
  const known = new Map<string, T>();
  return (name) => {
    const remembered = known.get(name);
    if (remembered !== undefined || known.has(name)) return remembered as T;
    if (name.length > 200) return compute(name);
    if (known.size >= 4096) known.clear();
    // A name that was cut from a result would keep all of that result in memory, so it is copied.
    const copy = ` ${name}`.slice(1);
    const answer = compute(copy);
    known.set(copy, answer);
    return answer;
  };
}

const COMMON = wordSet(`
  about after also been before could does each every from have into more must once only other should some than that
  their them then there these they this those until very were what when where which while will with would your`);

/** The words of a text that say something, each by its stem: `nightly` and `nights` are both `night`. */
export function stemsOf(text: string): Map<string, string> {
  const said = text.toLowerCase().match(/\p{L}{4,}|\d[\d.:]*\d|\d/gu) ?? [];
  const stemOf = (word: string): string => (/\d/.test(word) ? word : singular(word).slice(0, 5));
  return new Map(said.filter((word) => !COMMON.has(word)).map((word) => [stemOf(word), word]));
}
