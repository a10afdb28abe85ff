import type { Call } from './call.js';
import { RESOURCE_READ } from './call.js';
import type { Finding, Holds } from './finding.js';
import { stringify } from './json.js';
import { oneLine } from './printable.js';
import { type Assured, type Objection, type Reason, unguarded } from './verdict.js';

export type Policy = {
  /** Refuse a write that rests on nothing the agent saw. */
  readonly requireRead: boolean;
  readonly onUnverified: 'refuse' | 'allow';
  /** A read of the agent's was lost, so a write with no premise may in truth have one. */
  readonly lostRead?: boolean;
};

/** What a profile found out about one write. */
type Evidence = {
  readonly findings: readonly Finding[];
  readonly atomic?: boolean | undefined;
  readonly reason?: Reason | undefined;
};

type Failure = Exclude<Finding, Holds>;

const ROOM_FOR_READS = 1900;
const LONGEST_ARGUMENTS = 1700;

export const READ_WAS_LOST: Objection = {
  code: 'unverified',
  what: 'the guard failed to remember some of your earlier reads, and this call may rely on one',
  next: 'Read again what it relies on, then send it again. Do the same before other writes that rely on earlier reads.',
};

/** Whether a write may go ahead on what its probes found. A change outranks a doubt, since it can be shown. */
export function judge({ findings, atomic, reason }: Evidence, policy: Policy): Objection | Assured {
  const having = (status: Failure['status']): Failure[] =>
    findings.filter((finding): finding is Failure => finding.status === status);
  const [changed, unverified, unread] = [having('changed'), having('unverified'), having('unread')];
  const doubts = unverified.filter(({ rule }) => rule || policy.onUnverified === 'refuse');
  const gaps = unread.filter(({ rule }) => rule || policy.requireRead);

  // No fresh read helps against an unmet condition, so it is all that the agent is told.
  const unmet = changed.filter(({ rule }) => rule === 'requires');
  if (unmet.length > 0) return { ...objectionTo('precondition', unmet), next: unmet[0]?.advice ?? '' };

  // The step covers every failure, so that one round of reads is enough.
  const failures = [...changed, ...doubts, ...gaps];
  if (failures.length > 0) {
    const code = changed.length > 0 ? 'stale' : doubts.length > 0 ? 'unverified' : 'unread';
    return objectionTo(code, failures);
  }
  if (atomic) return reason ? unguarded(reason) : { assurance: 'atomic' };
  const compared = findings.some(({ status }) => status === 'holds');
  if (policy.lostRead && policy.onUnverified === 'refuse' && !compared) return READ_WAS_LOST;
  if (policy.requireRead && findings.length === 0) {
    return {
      code: 'unread',
      what: 'this server takes a write only after a read of what it changes, and none that can be checked was made',
      next: 'Read what this call changes, then send it again. If you did, or no tool shows it, tell your user.',
    };
  }
  if (reason) return unguarded(reason);
  if (unverified.length > 0 || (policy.lostRead && !compared)) return unguarded('unverified');
  return compared ? { assurance: 'rechecked' } : unguarded('not-read');
}

export function objectionTo(code: Objection['code'], failures: readonly Failure[]): Objection {
  const whats = [...new Set(failures.map(({ what }) => oneLine(what, 240)))];
  const more = whats.length > 3 ? `; and ${whats.length - 3} more` : '';
  return { code, what: whats.slice(0, 3).join('; ') + more, next: nextStep(failures), findings: failures };
}

function nextStep(failures: readonly Failure[]): string {
  const calls = [...failures.map(({ reread }) => reread), ...failures.map(({ reread, getter }) => reread && getter)];
  const reads = [...new Set(calls.flatMap((call) => (call ? [describeRead(call)] : [])))];
  const advice = [...new Set(failures.flatMap((failure) => (failure.advice ? [oneLine(failure.advice, 400)] : [])))];
  if (reads.length === 0) return advice.slice(0, 2).join(' ') || 'Read it again, then decide from what it shows.';
  const named = fitting(reads);
  const more = reads.length > named.length ? `, and repeat ${reads.length - named.length} more of your reads` : '';
  const step = `First ${named.join(', and ')}${more}. Then decide from what that shows, and write again.`;
  return [step, ...advice.slice(0, 1)].join(' ');
}

/** A read that is left out, or cut short, leaves the retry refused, so they get what room a refusal can spare. */
function fitting(reads: readonly string[]): string[] {
  let left = ROOM_FOR_READS;
  return reads.filter((read) => {
    left -= read.length + ', and '.length;
    return left >= 0;
  });
}

function describeRead({ tool, args }: Call): string {
  if (tool === RESOURCE_READ) return `read the resource ${oneLine(String(args.uri), LONGEST_ARGUMENTS)} again`;
  return `call ${oneLine(tool, 80)} with ${oneLine(stringify(args), LONGEST_ARGUMENTS)}`;
}
