import type { Path, Span } from './syntax.js';

/** The spans at one path and below it, in the order of the text. A level is indexed when it is first entered. */
export class Outline {
  readonly all: Span[];
  readonly #depth: number;
  #own: Span[] | undefined;
  #below: Map<Path[number], Outline> | undefined;

  constructor(spans: readonly Span[], depth = 0) {
    this.all = [...spans];
    this.#depth = depth;
  }

  /** There are several if a key is given twice, and none for a TOML table with a header. */
  get own(): readonly Span[] {
    this.#own ??= this.all.filter(({ path }) => path.length === this.#depth);
    return this.#own;
  }

  at([step, ...rest]: Path): Outline {
    if (step === undefined) return this;
    this.#below ??= this.#index();
    return this.#below.get(step)?.at(rest) ?? new Outline([]);
  }

  #index(): Map<Path[number], Outline> {
    const below = new Map<Path[number], Outline>();
    for (const span of this.all) {
      const step = span.path[this.#depth];
      if (step === undefined) continue;
      const member = below.get(step);
      if (member) member.all.push(span);
      else below.set(step, new Outline([span], this.#depth + 1));
    }
    return below;
  }
}
