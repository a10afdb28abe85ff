import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { isAbsolute, join, resolve } from 'node:path';
import type { Call } from '../core/call.js';
import { isObject, type JsonObject } from '../core/json.js';
import {
  countIn,
  type Dialect,
  defined,
  type HookEvent,
  pathAt,
  replacing,
  shellSteps,
  textAt,
  textIn,
  toolEvent,
} from './hooks/dialect.js';
import type { Slice } from './hooks/steps.js';
import { anyOf, HOOK_SECONDS, type Host, inProject, type Places, switchedOff, USUAL_SERVERS } from './host.js';

const SERVERS = { ...USUAL_SERVERS, urlKey: 'httpUrl' };
const SETTINGS = '.gemini/settings.json';
const TOOLS = ['read_file', 'write_file', 'replace', 'run_shell_command'];
const TRUNCATED = /^\nIMPORTANT: The file content has been truncated\.\nStatus: Showing lines (\d+)-(\d+) /;
/** Gemini searches 50, in an order of its own. */
const FOLDERS_SEARCHED = 500;

const dialect: Dialect = {
  async eventOf(payload) {
    const name = payload.hook_event_name;
    const event = toolEvent(payload, name === 'BeforeTool' ? 'before' : name === 'AfterTool' ? 'after' : undefined);
    if (!event?.call) return undefined;
    const session = firstIdOf(event);
    // An MCP server may give its tool the name of a built-in one.
    if (isObject(payload.mcp_context)) return { ...event, session, call: { tool: 'mcp', args: {} } };
    return { ...event, session, call: await withFoundPath(event.call, event.cwd) };
  },

  async stepsOf({ tool, args }, cwd) {
    switch (tool) {
      case 'read_file':
        return [{ kind: 'read', path: pathAt(args, 'file_path', cwd), slices: [sliceOf(args)] }];
      case 'write_file':
        return [{ kind: 'overwrite', path: pathAt(args, 'file_path', cwd), text: textAt(args, 'content') }];
      case 'replace':
        return [replacing(pathAt(args, 'file_path', cwd), [args])];
      case 'run_shell_command':
        return shellSteps(
          textAt(args, 'command'),
          resolve(cwd, textIn(args.dir_path) ?? ''),
          args.is_background === true,
        );
      case 'activate_skill':
        return [{ kind: 'skill', name: textAt(args, 'name'), cwd, folders: ['.gemini', '.agents'] }];
      default:
        return undefined;
    }
  },

  outcomeOf({ tool_name: tool, tool_response: given }) {
    const response = isObject(given) ? given : {};
    const output = textIn(response.llmContent);
    const failed = tool === 'run_shell_command' && /^Exit Code: [1-9]/m.test(output ?? '');
    const [, first, last] = (tool === 'read_file' && TRUNCATED.exec(output ?? '')) || [];
    const lines = first ? { from: Number(first) - 1, to: Number(last) } : undefined;
    return { isError: failed || Boolean(response.error), output, lines };
  },

  readFile: (path) => ({ tool: 'read_file', args: { file_path: path } }),
  runCommand: (command) => ({ tool: 'run_shell_command', args: { command } }),

  amends: true,
  reply: ({ refusal, args, note, forPerson }, hookEventName) =>
    defined({
      decision: refusal && 'deny',
      reason: refusal,
      hookSpecificOutput: (args || note) && defined({ hookEventName, tool_input: args, additionalContext: note }),
      systemMessage: forPerson,
    }),
};

export const gemini = {
  title: 'Gemini CLI',
  userSites: (places) => [{ ...SERVERS, path: userSettings(places) }],
  projectSites: [{ ...SERVERS, path: SETTINGS }],
  hooks: {
    dialect,
    file: userSettings,
    settings: (places) => [...inProject(places, SETTINGS), userSettings(places)],
    layout: {
      kind: 'grouped',
      entries: [
        { event: 'BeforeTool', matcher: anyOf(...TOOLS, 'activate_skill'), timeout: HOOK_SECONDS * 1000 },
        { event: 'AfterTool', matcher: anyOf(...TOOLS), timeout: HOOK_SECONDS * 1000 },
      ],
    },
    whyIdle(context) {
      const files = [...inProject(context, SETTINGS), userSettings(context)];
      const listing = files.find((file) =>
        /stillso.* hook /.test(`${context.setting(file, 'hooksConfig', 'disabled')}`),
      );
      if (listing) return `"hooksConfig.disabled" lists them in ${listing}`;
      return switchedOff(context, files, ['hooksConfig', 'enabled'], false);
    },
  },
} satisfies Host;

/** A session gets a new id whenever it falls back to another model. Its transcript keeps the first, and is named for it. */
function firstIdOf({ session, transcript = '' }: HookEvent): string {
  if (transcript.includes(session.slice(0, 8)) || !existsSync(transcript)) return session;
  return /^\{\s*"sessionId":\s*"([\w-]+)"/.exec(readFileSync(transcript, 'latin1'))?.[1] ?? session;
}

function userSettings({ home, env, join }: Places): string {
  return join(env.GEMINI_CLI_HOME || home, SETTINGS);
}

/** Older releases take `offset` and `limit`. */
function sliceOf(args: JsonObject): Slice {
  const from = countIn(args.offset) ?? Math.max(0, (countIn(args.start_line) ?? 1) - 1);
  const limit = countIn(args.limit);
  return { from, to: limit ? from + limit : countIn(args.end_line) };
}

/** Where there is no `u.txt`, `replace` edits the nearest file whose path ends so, such as `src/deep/u.txt`. */
async function withFoundPath(call: Call, cwd: string): Promise<Call> {
  const name = textIn(call.args.file_path);
  if (call.tool !== 'replace' || !name || !call.args.old_string) return call;
  if (isAbsolute(name) || existsSync(join(cwd, name))) return call;
  const rules = ['.gitignore', '.geminiignore'].map((file) => join(cwd, file)).filter(existsSync);
  const ignored = (await import('ignore'))
    .default()
    .add(['.git', ...rules.map((file) => readFileSync(file, 'utf8'))].join('\n'));
  const folders = [''];
  for (const folder of folders) {
    if (existsSync(join(cwd, folder, name)))
      return { ...call, args: { ...call.args, file_path: join(cwd, folder, name) } };
    if (folders.length < FOLDERS_SEARCHED) folders.push(...ignored.filter(foldersIn(cwd, folder)));
  }
  return call;
}

function foldersIn(root: string, folder: string): string[] {
  try {
    const entries = readdirSync(join(root, folder), { withFileTypes: true });
    return entries.filter((entry) => entry.isDirectory()).map(({ name }) => `${folder}${name}/`);
  } catch {
    return [];
  }
}
