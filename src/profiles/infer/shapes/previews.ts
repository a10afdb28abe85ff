// A write with `dry_run: true` does nothing, and shows what it would do without.
import type { Call, Tool } from '../../../core/call.js';
import { pick } from '../../../core/values.js';
import { parametersOf } from '../getters.js';

/** The switch must be in the tool's own schema, since a server ignores one that it does not know. */
function switchOf(tool: Tool | undefined): string | undefined {
  return tool && parametersOf(tool).find((name) => /^dry[_-]?run$/i.test(name));
}

export function isPreview({ args }: Call, tool: Tool | undefined): boolean {
  return args[switchOf(tool) ?? ''] === true;
}

/** The dry run of a write. It leaves out a confirmation, which only the write itself is given. */
export function previewOf(write: Call, tool: Tool | undefined): Call | undefined {
  const name = switchOf(tool);
  const args = pick(write.args, (each) => !/^confirm/.test(each));
  return name === undefined ? undefined : { tool: write.tool, args: { ...args, [name]: true } };
}
