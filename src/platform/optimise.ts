/** By V8's major version, since it complains of a flag that it does not know. These are Node 20, 22 and 24. */
const FLAGS: Readonly<Record<string, string>> = {
  11: '--interrupt-budget=4000',
  12: '--invocation-count-for-turbofan=150',
  13: '--invocation-count-for-maglev=40 --invocation-count-for-turbofan=150',
};

/** A session that ends sooner would pay for the compiler, in memory, and gain nothing. */
const AFTER_USES = 10;

/**
 * Has V8 optimise a function after hundreds of calls, not thousands, which few sessions reach. It is for a process
 * that is the guard's own, and comes after all precompiled code is loaded, since that is only valid under its flags.
 */
export function optimiseEarly(): void {
  const flag = FLAGS[Number.parseInt(process.versions.v8, 10)];
  if (flag) process.getBuiltinModule('node:v8').setFlagsFromString(flag);
}

/** The same, once the function that it returns has been told of a few uses. */
export function optimiseWhenUsed(): () => void {
  let uses = 0;
  return () => {
    if (++uses === AFTER_USES) setImmediate(optimiseEarly);
  };
}
