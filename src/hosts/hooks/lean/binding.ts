const TRIED = /^v(?:20|22|24)\./;

/**
 * The native part of one of Node's modules. It is private, so it is used only on the releases that it was tried on,
 * and each caller falls back on the module.
 */
export function binding<T>(name: string): T | undefined {
  if (!TRIED.test(process.version)) return undefined;
  // The notice that it is private would reach the host as the hook's complaint.
  const { emitWarning } = process;
  process.emitWarning = () => {};
  try {
    return Reflect.get(process, 'binding')(name);
  } catch {
    return undefined;
  } finally {
    process.emitWarning = emitWarning;
  }
}
