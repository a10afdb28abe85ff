// Which guarded agent last wrote a file, so that another's refusal can name it.
import type { HookContext } from './context.js';

type Facts = { readonly digest: string; readonly agent: string };

const MOST_RECORDED = 100;

export async function recordWriter(
  { shared, agent }: HookContext,
  written: readonly (readonly [resource: string, digest: string])[],
  at: number,
): Promise<void> {
  for (const [resource, digest] of written.slice(0, MOST_RECORDED))
    await shared.put({ resource, at, source: { tool: '', args: {} }, facts: { digest, agent } satisfies Facts });
}

/** An agent's name is `HOST:SESSION`, and a sub-agent's `HOST:SESSION/ID`. */
export async function writerOf(
  { shared, agent: reader, startedAt }: HookContext,
  resource: string,
  digest: string,
  since = 0,
): Promise<{ readonly name: string; readonly isSubAgent: boolean } | undefined> {
  const found = await shared.get(resource);
  const last = found && found.at > since ? (found.facts as Facts) : undefined;
  if (last?.digest !== digest || last.agent === reader) return undefined;
  if (last.agent.startsWith(`${reader}/`)) return { name: 'your sub-agent', isSubAgent: true };
  // A sub-agent takes over what the session did before it began, and not what others of it do meanwhile.
  if (last.agent.startsWith(`${reader.split('/')[0]}/`) && (found?.at ?? 0) < ((await startedAt()) ?? 0))
    return { name: 'an earlier sub-agent', isSubAgent: true };
  const [host, session = ''] = last.agent.split(/[:/]/);
  return { name: `another agent (${host}, session ${session.slice(0, 8)})`, isSubAgent: false };
}
