import type { Call } from './call.js';

/** What the probe of one premise found. */
export type Finding = Holds | Changed | Unverified | Unread;

type About = {
  /** A URI. It reaches the ledger, so it holds no data. */
  readonly resource: string;
  /** When the agent looked, and with which tool. */
  readonly seen?: { readonly at: number; readonly tool: string };
};

type Failing = About & {
  /** A short clause for the agent, such as "notes.md changed after you read it". */
  readonly what: string;
  /** The read that clears this. Without it, `advice` gives the step that will work. */
  readonly reread?: Call;
  /** A read of the record alone, to make as well where `reread` is a listing that may not show enough of it. */
  readonly getter?: Call | undefined;
  /** The server of that read, where a rule may have made it on another. */
  readonly server?: string;
  readonly advice?: string;
  /** It comes from a user's rule, so no setting lets it pass: a condition that is required, or a read relied on. */
  readonly rule?: 'requires' | 'relies';
};

/** `note` tells the agent of a harmless change beside its write. */
export type Holds = About & { readonly status: 'holds'; readonly note?: string };

/** `was` and `now` are others' data. The refusal bounds them, marks them, and shows long ones as a diff. */
export type Changed = Failing & {
  readonly status: 'changed';
  readonly was?: string | undefined;
  readonly now?: string | undefined;
  /** The write replaces what changed, so another can be sent that has the change in it. */
  readonly keepable?: boolean | undefined;
  /** The names of the fields that changed. They reach the ledger. */
  readonly fields?: readonly string[] | undefined;
  /** The digest of what the probe found. */
  readonly digest?: string | undefined;
};

export type Unverified = Failing & { readonly status: 'unverified' };

/** The write would destroy something that the agent never saw. That refuses only under `requireRead`. */
type Unread = Failing & { readonly status: 'unread' };
