import { isTool, type Tool } from '../call.js';
import type { Json } from '../json.js';
import type { RuleSpec } from './rule.js';

type FuseSpec = {
  readonly name: string;
  readonly description?: string | undefined;
  /** Take the bare write out of the list. */
  readonly hide?: boolean | undefined;
};

/** A rule that is offered as one tool, which checks and acts in a single call. */
export type Fusion = RuleSpec & { readonly fuse: FuseSpec };

/** One page of tools with each fused tool after its write. A fused tool's name is the user's, so it wins a clash. */
export function withFused(tools: readonly Json[], fusions: readonly Fusion[]): Json[] {
  return tools.flatMap((tool) => {
    if (!isTool(tool)) return [tool];
    const own = fusions.filter(({ before }) => before === tool.name);
    const hidden = own.some(({ fuse }) => fuse.hide) || fusions.some(({ fuse }) => fuse.name === tool.name);
    return [...(hidden ? [] : [tool]), ...own.map((fusion) => fusedTool(tool, fusion))];
  });
}

function fusedTool(write: Tool, { fuse, require, read = {}, message }: Fusion): Tool {
  const tools = [...new Set(Object.values(read).map(({ tool }) => tool))].join(' and ');
  const check = `In the same step it ${tools && `calls ${tools} and `}checks that \`${require}\``;
  const described = [
    typeof write.description === 'string' ? write.description : `Runs ${write.name}.`,
    `${check}, and does nothing if that is not so.${message ? ` (${message})` : ''} You need not check that first.`,
  ];
  return { ...write, name: fuse.name, title: undefined, description: fuse.description ?? described.join('\n\n') };
}
