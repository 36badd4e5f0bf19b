import { oneAtATime, sleep } from '../../../lib/async/waiting.ts';
import { alreadyGone } from '../../../lib/protocol/errors.ts';
import type { Session } from '../session.ts';
import { hasTabGroups } from './tab-groups.ts';

/** Shows a session's own tabs in a labelled group, one for each window. The person's tabs are never moved. */

const COLORS = ['blue', 'green', 'purple', 'cyan', 'orange', 'pink', 'yellow', 'red'] as const;
const NO_GROUP = -1;
/** Closing a tab waits this long at most for it to leave its group. */
const UNGROUP_MS = 500;

interface Grouping {
  inOrder: ReturnType<typeof oneAtATime>;
  /** The group that each tab was put in. It is put there once, so the person may drag it out. */
  placed: Map<number, number>;
}

const groupings = new WeakMap<Session, Grouping>();

export function groupTitle({ info }: Session): string {
  return `${info.grant ?? 'Agent'} · ${info.id}`;
}

/** Nothing waits for the grouping, since in some browsers the calls never return. */
export function keepGrouped(session: Session): void {
  const grouping: Grouping = { inOrder: oneAtATime(), placed: new Map() };
  groupings.set(session, grouping);
  session.tabs.onChange(() => void grouping.inOrder(() => regroup(session, grouping.placed)).catch(alreadyGone));
}

/** The browser saves a group whose tabs are closed, and shows it in the bookmarks bar. An emptied one just goes. */
export async function leaveGroup(session: Session, tabId: number): Promise<void> {
  const grouping = groupings.get(session);
  const left = grouping?.inOrder(async () => {
    const groupId = grouping.placed.get(tabId);
    grouping.placed.set(tabId, NO_GROUP);
    await ungroup(tabId, groupId);
  });
  if (grouping?.placed.size) await Promise.race([left, sleep(UNGROUP_MS)]);
}

/** For the groups of a session that is over, with whatever tabs have strayed into them. */
export async function dissolveGroups(title: string): Promise<void> {
  for (const group of await chrome.tabGroups.query({})) {
    if (group.title !== title) continue;
    for (const { id } of await chrome.tabs.query({ groupId: group.id })) await ungroup(id ?? -1, group.id);
  }
}

async function regroup(session: Session, placed: Grouping['placed']): Promise<void> {
  if (!(await hasTabGroups())) return;
  for (const [tabId, groupId] of placed) {
    if (session.tabs.has(tabId)) continue;
    placed.delete(tabId);
    await ungroup(tabId, groupId);
  }
  if (session.ended.aborted) return dissolveGroups(groupTitle(session));
  for (const [tabId, { held }] of session.tabs) {
    if (held !== 'own' || placed.has(tabId)) continue;
    placed.set(tabId, NO_GROUP);
    // A popup window has no tab strip, and refuses.
    placed.set(tabId, await group(session, tabId).catch(() => NO_GROUP));
  }
}

async function group(session: Session, tabId: number): Promise<number> {
  const title = groupTitle(session);
  const { windowId } = await chrome.tabs.get(tabId);
  const present = (await chrome.tabGroups.query({ windowId })).find((each) => each.title === title);
  if (present) return chrome.tabs.group({ tabIds: [tabId], groupId: present.id });
  const groupId = await chrome.tabs.group({ tabIds: [tabId], createProperties: { windowId } });
  const color = COLORS[Number.parseInt(session.info.id.slice(-1), 16) % COLORS.length] ?? 'blue';
  await chrome.tabGroups.update(groupId, { title, color });
  return groupId;
}

async function ungroup(tabId: number, groupId = NO_GROUP): Promise<void> {
  if (groupId === NO_GROUP) return;
  const tab = await chrome.tabs.get(tabId).catch(alreadyGone);
  if (tab?.groupId === groupId) await chrome.tabs.ungroup(tabId).catch(alreadyGone);
}
