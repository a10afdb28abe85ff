import { codeOf, messageOf } from '../../core/errors.js';

/** An error's message, with the cause that `fetch` keeps behind its "fetch failed". */
export function withCause(error: unknown): string {
  const cause = error instanceof TypeError ? error.cause : undefined;
  return cause ? `${messageOf(error)} (${messageOf(cause) || codeOf(cause)})` : messageOf(error);
}
