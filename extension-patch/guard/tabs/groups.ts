import { ignoring, noting } from '../../../lib/async/catching.ts';
import { oneAtATime, sleep } from '../../../lib/async/waiting.ts';
import { hasTabGroups } from '../browser/tab-groups.ts';
import { findTab, GONE } from '../browser/tabs.ts';
import { holdIn, type Ledger, type SessionRecord } from './ledger.ts';

/** Shows a session's own tabs in a labelled group, one for each window. The person's tabs are never moved. */

const COLORS = ['blue', 'green', 'purple', 'cyan', 'orange', 'pink', 'yellow', 'red'] as const;
/** Closing a tab waits this long at most for it to leave its group. */
const UNGROUP_MS = 500;

interface Grouping {
  /** The title of each tab's group. A tab is put there once, so the person may drag it out. */
  tabs: Map<number, string>;
  /** Those of the sessions that are not over. */
  titles: Set<string>;
}

const inOrder = oneAtATime();
let shown: Grouping = { tabs: new Map(), titles: new Set() };
let pending: Promise<void> = Promise.resolve();

/**
 * Nothing waits for the grouping, since in some browsers the calls never return. A tab joins a group only once the
 * ledger is `stored`, so that the next worker knows of every group that this one has made.
 */
export function regroup(ledger: Ledger, stored: Promise<unknown>): void {
  const [before, wanted] = [shown, groupingOf(ledger)];
  shown = wanted;
  for (const [tabId, title] of before.tabs) if (wanted.tabs.get(tabId) !== title) enqueue(() => ungroup(tabId, title));
  for (const title of before.titles) if (!wanted.titles.has(title)) enqueue(() => dissolve(title));
  for (const [tabId, title] of wanted.tabs)
    if (before.tabs.get(tabId) !== title) enqueue(() => Promise.allSettled([stored]).then(() => group(tabId, title)));
}

/** For a new worker: the last one has made the groups of this ledger, and of these sessions. */
export function assumeGrouped(ledger: Ledger, endedSessions: SessionRecord[]): void {
  shown = groupingOf(ledger);
  for (const session of endedSessions) shown.titles.add(titleOf(session));
}

/** The browser saves a group whose tabs are closed, and shows it in the bookmarks bar. An emptied one just goes. */
export function untilRegrouped(): Promise<void> {
  return Promise.race([pending, sleep(UNGROUP_MS)]);
}

/** A tab that outlasts its session stays where its caller put it. */
function groupingOf({ tabs, sessions }: Ledger): Grouping {
  const grouping: Grouping = { tabs: new Map(), titles: new Set([...sessions.values()].map(titleOf)) };
  for (const tab of tabs.values()) {
    const hold = holdIn(tab);
    const session = sessions.get(hold?.session ?? '');
    if (session && hold?.how === 'own' && hold.stage !== 'closing' && !tab.keeping) {
      grouping.tabs.set(tab.id, titleOf(session));
    }
  }
  return grouping;
}

function titleOf({ grant, id }: SessionRecord): string {
  return `${grant ?? 'Agent'} · ${id}`;
}

/** A popup window has no tab strip, and refuses. */
function enqueue(change: () => Promise<void>): void {
  pending = inOrder(async () => {
    if (await hasTabGroups()) await change();
  }).catch(noting('grouping a tab'));
}

async function group(tabId: number, title: string): Promise<void> {
  const windowId = (await findTab(tabId))?.windowId;
  if (windowId === undefined || shown.tabs.get(tabId) !== title) return;
  const present = (await chrome.tabGroups.query({ windowId })).find((each) => each.title === title);
  if (present) {
    await chrome.tabs.group({ tabIds: [tabId], groupId: present.id });
    return;
  }
  const groupId = await chrome.tabs.group({ tabIds: [tabId], createProperties: { windowId } });
  const color = COLORS[Number.parseInt(title.slice(-1), 16) % COLORS.length] ?? 'blue';
  await chrome.tabGroups.update(groupId, { title, color });
}

/** Not from a group that the person has moved it to. Ours has no title if a worker stopped as it made it. */
async function ungroup(tabId: number, title: string): Promise<void> {
  const [tab, groups] = await Promise.all([findTab(tabId), chrome.tabGroups.query({})]);
  const present = groups.find(({ id }) => id === tab?.groupId);
  if (!present) return;
  const isOurs = present.title
    ? present.title === title
    : (await chrome.tabs.query({ groupId: present.id })).length === 1;
  if (isOurs) await chrome.tabs.ungroup(tabId).catch(ignoring(GONE));
}

/** With whatever tabs have strayed into it. */
async function dissolve(title: string): Promise<void> {
  for (const { id: groupId } of (await chrome.tabGroups.query({})).filter((each) => each.title === title)) {
    for (const { id = -1 } of await chrome.tabs.query({ groupId })) await chrome.tabs.ungroup(id).catch(ignoring(GONE));
  }
}
