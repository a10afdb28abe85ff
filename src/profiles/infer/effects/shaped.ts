import type { Read } from '../memory/read.js';
import type { Inferred, Planning } from './effect.js';

/** `claimed` holds the reads that this shape has judged, and that shared values should not judge again. */
export type Shaped = {
  readonly effects: readonly Inferred[];
  readonly claimed: readonly Read[];
  readonly partly?: boolean;
};

export const NONE: Shaped = { effects: [], claimed: [] };
export const EXACT = { action: 'replaces', sets: {} } as const;

/** A write that moves other members is not taken in, so that each position keeps the meaning that the agent saw. */
export function inPlace({ write }: Planning): { after?: 'read-back'; evidence?: [] } {
  return write.effect === 'changes' && !/^(?:move|reorder|sort|shuffle)$/.test(write.verb ?? '')
    ? { after: 'read-back' }
    : {};
}
