import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Script } from 'node:vm';

/** A bundle may export `errands`, which by the end of the process names the kinds of work that it did. */
type Module = { exports: { readonly errands?: readonly string[] } };

/** `errands` are those whose code it holds, once for each time that one was taken in. */
type Kept = { readonly script: Script; readonly errands: readonly string[] };

type Cache = { readonly path: string; readonly label: string };

/** The first run of an errand is often not the usual one, as when nothing has been read yet. */
const TIMES_TAKEN_IN = 3;

const loaded = new Map<string, Module>();

/**
 * Loads a CommonJS bundle and its chunks, and keeps what V8 compiles from them in `folder`, which only the user may
 * write to. Compiling is otherwise the largest cost of a short process, and Node 20 has no cache of its own.
 */
export function requirePrecompiled(file: string, folder: string): unknown {
  const known = loaded.get(file);
  if (known) return known.exports;
  const module: Module = { exports: {} };
  loaded.set(file, module);
  const require = (id: string): unknown =>
    id.startsWith('./')
      ? requirePrecompiled(join(dirname(file), id), folder)
      : (process.getBuiltinModule(id) ?? process.getBuiltinModule('node:module').createRequire(file)(id));
  scriptOf(file, folder).runInThisContext()(module.exports, require, module, file, dirname(file));
  return module.exports;
}

/** A chunk is named `NAME.DIGEST.cjs` to have all its code kept, and `NAME.DIGEST.used.cjs` for just what has run. */
function scriptOf(filename: string, folder: string): Script {
  const source = `(function (exports, require, module, __filename, __dirname) {${readFileSync(filename, 'utf8')}\n})`;
  const [name, digest, extent] = basename(filename).split('.');
  if (extent === undefined) return new Script(source, { filename });
  // V8 checks only the length of the source.
  const cache = { path: join(folder, `stillso.${name}.code`), label: `${digest} ${process.version} ${process.arch}` };
  const kept = recall(cache, source, filename);
  if (extent !== 'used') {
    return kept?.script ?? keep(cache, [], () => compileAll(source, filename)) ?? new Script(source, { filename });
  }
  const { script, errands } = kept ?? { script: new Script(source, { filename }), errands: [] };
  process.on('exit', () => {
    const done = [...loaded.values()].flatMap(({ exports }) => exports.errands ?? []);
    const news = done.filter((errand) => errands.filter((each) => each === errand).length < TIMES_TAKEN_IN);
    if (!kept || news.length > 0) keep(cache, [...errands, ...news], () => script);
  });
  return script;
}

/** The file ends with its label, so one that was cut short is not used. */
function recall({ path, label }: Cache, source: string, filename: string): Kept | undefined {
  try {
    const bytes = readFileSync(path);
    const end = Uint8Array.prototype.lastIndexOf.call(bytes, 0);
    const errands = bytes.toString('utf8', end + 1).split('\n');
    if (errands.pop() !== label) return undefined;
    const script = new Script(source, { filename, cachedData: bytes.subarray(0, end) });
    return script.cachedDataRejected ? undefined : { script, errands };
  } catch {
    return undefined;
  }
}

function keep({ path, label }: Cache, errands: readonly string[], compile: () => Script): Script | undefined {
  try {
    const draft = `${path}.${process.pid}`;
    // This fails before the work if the folder cannot be written to.
    writeFileSync(draft, '', { mode: 0o600 });
    const script = compile();
    const trailer = Buffer.from(`\0${[...errands, label].join('\n')}`);
    writeFileSync(draft, Buffer.concat([script.createCachedData(), trailer]), { flush: true });
    renameSync(draft, path);
    return script;
  } catch {
    return undefined;
  }
}

/** The next process may take another path through the code, so no function is left for later. */
function compileAll(source: string, filename: string): Script {
  const v8 = process.getBuiltinModule('node:v8');
  v8.setFlagsFromString('--no-lazy');
  try {
    return new Script(source, { filename });
  } finally {
    v8.setFlagsFromString('--lazy');
  }
}
