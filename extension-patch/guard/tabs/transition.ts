import { Draft } from './draft.ts';
import type { LedgerEvent } from './events.ts';
import type { Ledger } from './ledger.ts';
import { HANDOVER_STEPS, SESSION_STEPS } from './session-steps.ts';
import { BROWSER_STEPS, HOLD_STEPS } from './tab-steps.ts';

const STEPS = { ...BROWSER_STEPS, ...HOLD_STEPS, ...SESSION_STEPS, ...HANDOVER_STEPS };

/** Gives the ledger that follows from an event, or the same one if the event changes nothing. It is pure. */
export function transition(before: Ledger, event: LedgerEvent): Ledger {
  const draft = new Draft(before);
  (STEPS[event.type] as (draft: Draft, event: LedgerEvent) => void)(draft, event);
  if (!draft.sessions.size) forgetPerson(draft);

  const { tabs, sessions, personHosts, endings, lastEpoch } = draft;
  const isSame =
    hasSameRecords(tabs, before.tabs) &&
    hasSameRecords(sessions, before.sessions) &&
    personHosts === before.personHosts &&
    endings === before.endings;
  return isSame ? before : { tabs, sessions, personHosts, endings, lastEpoch };
}

/** With no session the guard does not follow the person's tabs, so what it knew of them would go stale. */
function forgetPerson(draft: Draft): void {
  for (const { id, owner } of draft.tabs.values()) {
    if (owner.kind === 'kept' || owner.kind === 'other_client') draft.editTab(id, { origin: undefined });
    else draft.tabs.delete(id);
  }
  if (draft.personHosts.length) draft.personHosts = [];
}

function hasSameRecords<Key>(some: ReadonlyMap<Key, object>, others: ReadonlyMap<Key, object>): boolean {
  return some.size === others.size && [...some].every(([key, record]) => others.get(key) === record);
}
