/**
 * The native part of one of Node's modules. It is private, and a wrong call aborts the process, so it is used only on
 * Node 20, which gets no more releases. Each caller falls back on the module.
 */
export function binding<T>(name: string): T | undefined {
  if (!process.version.startsWith('v20.')) return undefined;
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
