import * as z from 'zod';
import { oneAtATime } from '../../../lib/async/waiting.ts';
import { alreadyGone } from '../../../lib/protocol/errors.ts';
import { holderOf, type Session } from '../session.ts';
import { dissolveGroups, groupTitle } from '../sharing/session-groups.ts';

/**
 * A restarted worker or a reloaded extension has forgotten its sessions, so each session's tabs are also stored.
 * They are known by their debugger target ids, because a restarted browser uses the same tab ids for other tabs.
 */

const KEY = 'heldTabs';
/** How long the tabs wait for their session. Then they are the person's, and the blank ones close. */
const KEPT_MS = 60 * 60_000;

const StoredTab = z.object({ targetId: z.string(), held: z.enum(['own', 'borrowed']), shared: z.boolean() });
const Entry = z.object({ group: z.string(), tabs: z.array(StoredTab), orphanedAt: z.number().optional() });
const Stored = z.object({ version: z.literal(1), sessions: z.record(z.string(), Entry) });
type Entry = z.infer<typeof Entry>;

const entries = new Map<string, Entry>();
/** The own tabs of sessions that have not come back yet, with the id of each one's session. */
const reserved = new Map<number, string>();
const inOrder = oneAtATime();

export function findOrphans(): void {
  void inOrder(async () => {
    const stored = Stored.safeParse((await chrome.storage.local.get(KEY))[KEY]).data?.sessions ?? {};
    if (!Object.keys(stored).length) return;
    const present = await tabsByTarget();
    for (const [id, entry] of Object.entries(stored)) {
      dissolveGroups(entry.group).catch(alreadyGone);
      const tabs = entry.tabs.filter(({ targetId }) => present.has(targetId));
      if (tabs.length) entries.set(id, { orphanedAt: Date.now(), ...entry, tabs });
      for (const { targetId, held } of tabs) if (held === 'own') reserved.set(present.get(targetId)?.tabId ?? -1, id);
    }
    await dropExpired();
    await store();
  });
}

export function isReserved(tabId: number): boolean {
  return reserved.has(tabId);
}

/** Gives a starting session the tabs that it held before, and keeps its entry current from now on. */
export function takeBackTabs(session: Session): Promise<void> {
  const { id } = session.info;
  session.tabs.onChange(() => void inOrder(() => record(session)));
  return inOrder(async () => {
    const tabs = entries.get(id)?.orphanedAt === undefined ? [] : (entries.get(id)?.tabs ?? []);
    const present = tabs.length ? await tabsByTarget() : undefined;
    forget(id);
    for (const { targetId, held, shared } of tabs) {
      const { tabId, url = '' } = present?.get(targetId) ?? {};
      if (tabId === undefined || holderOf(tabId) || session.origins.hides(url)) continue;
      if (held === 'own' || session.policy.tabs === 'all') session.tabs.set(tabId, { held, shared });
    }
    await dropExpired();
  });
}

async function record(session: Session): Promise<void> {
  const targets = session.tabs.size && !session.ended.aborted ? await chrome.debugger.getTargets() : [];
  const tabs = targets.flatMap(({ id, tabId = -1, type }) => {
    const tab = session.tabs.get(tabId);
    return tab && type === 'page' ? { targetId: id, held: tab.held, shared: tab.shared } : [];
  });
  if (tabs.length) entries.set(session.info.id, { group: groupTitle(session), tabs });
  else entries.delete(session.info.id);
  await store();
}

async function dropExpired(): Promise<void> {
  for (const [id, { orphanedAt }] of entries) {
    if (orphanedAt === undefined || Date.now() - orphanedAt < KEPT_MS) continue;
    for (const tabId of forget(id)) {
      const tab = await chrome.tabs.get(tabId).catch(alreadyGone);
      if (tab?.url === 'about:blank' && !tab.pendingUrl) await chrome.tabs.remove(tabId).catch(alreadyGone);
    }
  }
}

/** Gives the tabs that were reserved for that session. */
function forget(id: string): number[] {
  entries.delete(id);
  const tabIds = [...reserved].filter(([, owner]) => owner === id).map(([tabId]) => tabId);
  for (const tabId of tabIds) reserved.delete(tabId);
  return tabIds;
}

function store(): Promise<void> {
  return chrome.storage.local.set({ [KEY]: { version: 1, sessions: Object.fromEntries(entries) } });
}

async function tabsByTarget(): Promise<Map<string, chrome.debugger.TargetInfo>> {
  return new Map((await chrome.debugger.getTargets()).map((target) => [target.id, target]));
}
