import { type Premise, resolveRef, type State } from '../../core/resources/repository/state.js';
import type { Command, Plan } from '../../profiles/git/commands.js';

// Where a command in a shell relies on less, or can be told more, than the same command through a server.

/** The git commands of a line so far. All are checked before the first runs, and an earlier one may settle a premise. */
export class Line {
  readonly #staged: string[] = [];
  #branch: string | undefined;
  #stashed = false;
  /** It has stashed every change to a tracked file. */
  #clean = false;
  /** It has fetched commits that it has not brought in, so a lease would pass over them. */
  fetched = false;

  asItRuns(command: Command): Command {
    return command.name === 'push' ? { ...command, source: command.source ?? this.#branch } : command;
  }

  premisesOf({ premises }: Plan, only: boolean): Premise[] {
    return premises.flatMap((premise): Premise[] => {
      if (premise.on === 'branch' && this.#branch !== undefined) return [];
      if (premise.on === 'staged') return only || this.#clean ? [] : [{ ...premise, restaged: this.#staged }];
      if (premise.on === 'stash') return this.#stashed && premise.position === 0 ? [] : [premise];
      if (premise.on !== 'discard' || !this.#clean) return [premise];
      return premise.parts.includes('untracked') ? [{ ...premise, parts: ['untracked'] }] : [];
    });
  }

  ran(command: Command | undefined, plan: Plan, before: State, stashesAll = false): void {
    this.#clean ||= stashesAll;
    if (command?.name === 'fetch' || command?.name === 'integrate') this.fetched = command.name === 'fetch';
    if (command?.name === 'add') this.#staged.push(...(plan.shown?.paths ?? []));
    if (command?.name === 'stash-push') this.#stashed = true;
    if (command?.name !== 'checkout' || command.paths.length > 0) return;
    if (command.create || resolveRef(before.refs, command.target)) this.#branch = command.target;
  }
}
