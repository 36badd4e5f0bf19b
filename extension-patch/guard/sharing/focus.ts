import { oneAtATime } from '../../../lib/async/waiting.ts';
import { alreadyGone } from '../../../lib/protocol/errors.ts';
import { holderOf } from '../session.ts';
import { giveWindowFocusBack, trackFocusedWindows } from './window-focus.ts';

/** Enough for every session of a profile to connect at once. */
const REMEMBERED_TABS = 32;
const KEY = 'recentlyActiveTabs';

const inOrder = oneAtATime();
const intruders = new Set<number>();

/** Kept in session storage, because the worker is usually asleep until the connect page has taken the focus. */
export function trackActiveTabs(): void {
  trackFocusedWindows();
  chrome.tabs.onActivated.addListener(({ tabId }) => {
    void inOrder(async () => {
      const others = (await recentlyActive()).filter((id) => id !== tabId);
      await chrome.storage.session.set({ [KEY]: [tabId, ...others].slice(0, REMEMBERED_TABS) });
    });
  });
  chrome.runtime.onInstalled.addListener(() => {
    void inOrder(async () => {
      const active = (await chrome.tabs.query({ active: true })).map(({ id }) => id);
      await chrome.storage.session.set({ [KEY]: [...new Set([...active, ...(await recentlyActive())])] });
    });
  });
}

/** If this tab has pushed in front of the person's, puts theirs back. */
export function giveFocusBack(tabId: number): Promise<void> {
  intruders.add(tabId);
  setTimeout(() => intruders.delete(tabId), 5000);
  return inOrder(async () => {
    const { active, windowId } = await chrome.tabs.get(tabId);
    if (!active) return;
    const recent = await recentlyActive();
    if (isPersonsPopup(tabId, recent)) return;
    const rank = (tab: chrome.tabs.Tab) => (recent.includes(tab.id) ? recent.indexOf(tab.id) : recent.length);
    const [previous] = (await chrome.tabs.query({ windowId }))
      .filter((tab) => !intruders.has(tab.id ?? -1) && !isOurPage(tab))
      .sort((a, b) => rank(a) - rank(b) || (b.lastAccessed ?? 0) - (a.lastAccessed ?? 0));
    if (previous?.id) await chrome.tabs.update(previous.id, { active: true });
    giveWindowFocusBack(windowId, !previous && isPopup(tabId)).catch(alreadyGone);
  }).catch(alreadyGone);
}

/** A tab that was discarded has no size, and draws nothing until it has been in front once. No emulation helps. */
export function showOnceIfUnsized(tabId: number): Promise<void> {
  return inOrder(async () => {
    const { width, windowId } = await chrome.tabs.get(tabId);
    const [front] = await chrome.tabs.query({ windowId, active: true });
    if (width || front?.id === undefined) return;
    await Promise.all([tabId, front.id].map((id) => chrome.tabs.update(id, { active: true })));
  }).catch(alreadyGone);
}

function isPopup(tabId: number): boolean {
  return holderOf(tabId)?.tabs.get(tabId)?.openerId !== undefined;
}

/** The person may turn to a session's tab, to sign in for instance. What it opens between calls is then for them. */
function isPersonsPopup(tabId: number, recent: (number | undefined)[]): boolean {
  const tabs = holderOf(tabId)?.tabs;
  const openerId = tabs?.get(tabId)?.openerId;
  if (openerId === undefined || tabs?.get(openerId)?.attachment?.isWorking) return false;
  return recent.find((id) => id !== tabId) === openerId;
}

function isOurPage(tab: chrome.tabs.Tab): boolean {
  return (tab.pendingUrl ?? tab.url ?? '').startsWith(chrome.runtime.getURL('bridge/connect.html'));
}

async function recentlyActive(): Promise<(number | undefined)[]> {
  return ((await chrome.storage.session.get(KEY))[KEY] as number[] | undefined) ?? [];
}
