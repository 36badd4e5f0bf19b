import { noting } from '../../../lib/async/catching.ts';
import { oneAtATime } from '../../../lib/async/waiting.ts';
import { tell } from '../link/peer.ts';
import type { LedgerEvent } from './events.ts';
import { assumeGrouped, regroup } from './groups.ts';
import { emptyLedger, type Hold, holdIn, type Ledger, type SessionRecord, type TabRecord } from './ledger.ts';
import { newsOf } from './news.ts';
import { writeRules } from './rules.ts';
import { loadLedger, storeLedger } from './store.ts';
import { transition } from './transition.ts';

/** Holds the ledger, and is its only writer. The rules, the stored copy, the groups and the sessions' events follow. */

const RETRY_MS = 1000;

let current = emptyLedger();
/** The latest ledger whose rules and stored copy are in place. */
let enforced: Ledger | undefined;
let retry: ReturnType<typeof setTimeout> | undefined;
const listeners = new Set<() => void>();
const inOrder = oneAtATime();

export function ledger(): Ledger {
  return current;
}

/** The ledger changes at once. The promise resolves when the browser enforces it, and rejects if that failed. */
export function commit(event: LedgerEvent): Promise<void> {
  const before = current;
  current = transition(before, event);
  const enforcing = inForce();
  if (current === before) return enforcing;
  for (const { session, event: name, params } of newsOf(before, current, event)) tell(session, name, params);
  regroup(current, enforcing);
  for (const listener of listeners) listener();
  return enforcing;
}

/** For a change that nothing depends on being in force. If enforcing it fails, that is tried again. */
export function commitInBackground(event: LedgerEvent): void {
  commit(event).catch(noting(`enforcing ${event.type}`));
}

/** Resolves once every change so far is enforced. */
export function inForce(): Promise<void> {
  return enforced === current ? Promise.resolve() : inOrder(enforce);
}

/** Takes over from the last worker. Nothing is written before this, so the rules that it left stay in force. */
export async function takeOverLedger(): Promise<void> {
  const { found, openTabs, endedSessions } = await loadLedger();
  current = found;
  assumeGrouped(found, endedSessions);
  commitInBackground({ type: 'worker_started', openTabs, at: Date.now() });
  regroup(current, Promise.resolve());
}

/** Returns the way to stop listening. */
export function onCommit(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function recordOf(tabId: number): Readonly<TabRecord> | undefined {
  return current.tabs.get(tabId);
}

/** Zero, which is never current, for a tab that has no record. */
export function epochOf(tabId: number): number {
  return current.tabs.get(tabId)?.epoch ?? 0;
}

export function holdOn(tabId: number): Readonly<Hold> | undefined {
  return holdIn(current.tabs.get(tabId));
}

export function holderOf(tabId: number): Readonly<SessionRecord> | undefined {
  return current.sessions.get(holdOn(tabId)?.session ?? '');
}

async function enforce(): Promise<void> {
  const wanted = current;
  if (wanted === enforced) return;
  clearTimeout(retry);
  enforced = undefined;
  // Both have to end before the next try begins, or an older write could land on a newer one.
  const outcomes = await Promise.allSettled([writeRules(wanted), storeLedger(wanted)]);
  const failure = outcomes.find((outcome) => outcome.status === 'rejected');
  if (!failure) {
    enforced = wanted;
    return;
  }
  retry = setTimeout(() => inForce().catch(noting('enforcing the ledger again')), RETRY_MS);
  throw failure.reason;
}
