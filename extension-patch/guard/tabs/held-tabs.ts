import * as z from 'zod';
import { hiddenOriginsOfBuild } from '../browser/build.ts';
import { Draft } from './draft.ts';
import { emptyLedger, type Ledger, type SessionRecord } from './ledger.ts';
import { newSession } from './session-steps.ts';

/** Reads what release 0.1.0 stored in place of a ledger: each session's tabs, by debugger target id. */

export const HELD_TABS_KEY = 'heldTabs';

const Tab = z.object({ targetId: z.string(), held: z.enum(['own', 'borrowed']), shared: z.boolean() });
const HeldTabs = z.object({
  version: z.literal(1),
  sessions: z.record(z.string(), z.object({ group: z.string(), tabs: z.array(Tab) })),
});

/** It stored no policy, so until a session is back its tabs are kept from the origins that are hidden from everyone. */
export async function ledgerFromHeldTabs(
  stored: unknown,
  targets: chrome.debugger.TargetInfo[],
): Promise<{ found: Ledger; endedSessions: SessionRecord[] }> {
  const entries = Object.entries(HeldTabs.safeParse(stored).data?.sessions ?? {});
  const hidden = entries.length ? await hiddenOriginsOfBuild() : [];
  const draft = new Draft(emptyLedger());
  const endedSessions: SessionRecord[] = [];
  for (const { tabId } of targets) if (tabId !== undefined) draft.setOwner(tabId, { kind: 'person' });

  for (const [id, { group, tabs }] of entries) {
    const [name = 'Agent'] = group.split(' · ');
    const policy = { tabs: 'own' as const, hidden, permissions: [] };
    const grant = name === 'Agent' ? null : name;
    const terms = { id, grant, caller: 'local', profile: '', policy, fileArea: null, closeTabs: false };
    const session = newSession(terms, Date.now());
    const open = tabs.flatMap(({ targetId, held, shared }) => {
      const tabId = targets.find((target) => target.id === targetId)?.tabId;
      return tabId === undefined ? [] : { tabId, how: held, shared };
    });
    if (open.length) draft.sessions.set(id, { ...session, state: { name: 'connected' } });
    else endedSessions.push(session);
    for (const { tabId, how, shared } of open) draft.setHold(tabId, { session: id, how, stage: 'ready', shared });
  }
  return { found: draft, endedSessions };
}
