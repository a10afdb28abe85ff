/** The first use of the global loads all of `perf_hooks`. */
export const performance = { now: (): number => process.uptime() * 1000 };
