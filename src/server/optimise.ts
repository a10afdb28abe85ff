import { setFlagsFromString } from 'node:v8';

/** By V8's major version. From 13 on it has a middle tier, which needs no help. */
const SOONER: Record<string, string> = { 11: '--interrupt-budget=4000', 12: '--invocation-count-for-turbofan=200' };

/** V8 optimises a function after thousands of calls, which a gateway with a team's traffic may take days to see. */
export function optimiseSooner(): void {
  const flag = SOONER[Number.parseInt(process.versions.v8, 10)];
  if (flag) setFlagsFromString(flag);
}
