import type { Call } from '../call.js';
import { messageOf } from '../errors.js';
import { isList, isObject, type Json, type JsonObject, own, stringify } from '../json.js';
import { clip } from '../printable.js';
import { compileExpression, type Expression, type Variables } from './expression.js';

/** A read as the user wrote it. Each string in `args` is a CEL expression. */
type ReadSpec = {
  readonly server?: string | undefined;
  readonly tool: string;
  readonly args?: JsonObject | undefined;
};

export type RuleSpec = {
  readonly before: string;
  readonly when?: string | undefined;
  readonly read?: Readonly<Record<string, ReadSpec>> | undefined;
  readonly require?: string | undefined;
  readonly message?: string | undefined;
  readonly reliesOn?: readonly ReadSpec[] | undefined;
  readonly replace?: boolean | undefined;
};

export type RuleRead = ReadSpec & {
  readonly expressions: readonly Expression[];
  call(variables: Variables): Call;
};

/** A user's precondition on a write, ready to evaluate. */
export type Rule = {
  readonly spec: RuleSpec;
  readonly when: Expression | undefined;
  readonly reads: ReadonlyMap<string, RuleRead>;
  readonly require: Expression | undefined;
  readonly reliesOn: readonly RuleRead[];
};

type Path = readonly (string | number)[];

/** A mistake in a rule, with the key that holds it. */
export class RuleError extends Error {
  override readonly name = 'RuleError';
  readonly path: Path;

  constructor(path: Path, message: string) {
    super(message);
    this.path = path;
  }
}

export function compileRule(spec: RuleSpec): Rule {
  const reads = Object.entries(spec.read ?? {});
  const condition = (key: 'when' | 'require', names: string[]): Expression | undefined => {
    const source = spec[key];
    return source === undefined ? undefined : compileAt([key], source, ['args', ...names], 'bool');
  };
  return {
    spec,
    when: condition('when', []),
    reads: new Map(reads.map(([name, read]) => [name, compileRead(read, ['read', name])])),
    require: condition('require', Object.keys(spec.read ?? {})),
    reliesOn: (spec.reliesOn ?? []).map((read, i) => compileRead(read, ['reliesOn', i])),
  };
}

/** Anything but `true` or `false` is an error, so that no value passes by being truthy. */
export function holds(condition: Expression, variables: Variables): boolean {
  const value = condition.evaluate(variables);
  if (typeof value !== 'boolean') throw new Error('it gives neither true nor false');
  return value;
}

/** The values that a condition took from one read, one to a line. */
export function valuesUsed(condition: Expression, name: string, value: Json): string {
  const lines = condition.paths
    .filter(([first]) => first === name)
    .map((path) => {
      const found = path
        .slice(1)
        .reduce<Json | undefined>((at, key) => (isObject(at) ? own(at, key) : undefined), value);
      return `${path.join('.')} = ${found === undefined ? 'nothing' : clip(stringify(found), 400)}`;
    });
  return [...new Set(lines)].join('\n');
}

function compileRead(spec: ReadSpec, path: Path): RuleRead {
  const expressions: Expression[] = [];
  const template = (value: Json, at: Path): ((variables: Variables) => Json) => {
    if (typeof value === 'string') {
      const expression = compileAt(at, value, ['args']);
      expressions.push(expression);
      return expression.evaluate;
    }
    if (isList(value)) {
      const items = value.map((item, i) => template(item, [...at, i]));
      return (variables) => items.map((item) => item(variables));
    }
    if (!isObject(value)) return () => value;
    const members = Object.entries(value).map(([key, item]) => [key, template(item ?? null, [...at, key])] as const);
    return (variables) => Object.fromEntries(members.map(([key, member]) => [key, member(variables)]));
  };
  const args = template(spec.args ?? {}, [...path, 'args']);
  return { ...spec, expressions, call: (variables) => ({ tool: spec.tool, args: args(variables) as JsonObject }) };
}

function compileAt(path: Path, source: string, names: readonly string[], wanted?: 'bool'): Expression {
  try {
    return compileExpression(source, names, wanted);
  } catch (error) {
    const hint = wanted || source.includes('args') ? '' : `. For fixed text, quote it twice: "'${source}'"`;
    throw new RuleError(path, `"${source}" is not a valid expression: ${messageOf(error)}${hint}`);
  }
}
