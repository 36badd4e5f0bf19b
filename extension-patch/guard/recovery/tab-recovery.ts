import { pollUntil } from '../../../lib/async/waiting.ts';
import { alreadyGone } from '../../../lib/protocol/errors.ts';
import type { TargetInfo } from '../../../lib/protocol/requests/tabs.ts';
import { attachTab } from '../debugger/attach.ts';
import { WAY_TO_BLANK } from '../debugger/blank-page.ts';
import { clearForeignFrames } from '../debugger/foreign-frames.ts';
import { type HeldTab, holderOf, noSuchTab, type Session, sessions } from '../session.ts';
import { isHiddenTab } from '../tabs.ts';

const DROP_MS = 1000;

/** The tabs that the browser has taken the debugger off. Where the guard did, it is closing or releasing the tab. */
export const thrownOff = new WeakSet<HeldTab>();

/** Unlike a first attachment, this never borrows: a tab that the session has lost meanwhile stays lost. */
export async function reattachTab(session: Session, tabId: number): Promise<TargetInfo> {
  const tab = await tabOnceSettled(session, tabId);
  // At once, because a frame that is still loading lets the debugger on and then refuses its commands.
  if (tab && session.tabs.has(tabId) && !tab.discarded && !isHiddenTab(session, tab)) await clearForeignFrames(tabId);
  const held = session.tabs.get(tabId);
  if (!held || !(held.attachment || thrownOff.has(held))) throw noSuchTab();
  thrownOff.add(held);
  const info = await attachTab(session, tabId);
  thrownOff.delete(held);
  return info;
}

/** A link to another program (`zoommtg:`) is the tab's pending URL for a moment, and is never shown. */
export function tabOnceSettled(session: Session, tabId: number): Promise<chrome.tabs.Tab | undefined> {
  const get = () => chrome.tabs.get(tabId).catch(alreadyGone);
  const settled = pollUntil({ ms: DROP_MS, everyMs: 10, onTimeout: noSuchTab }, async () => {
    const tab = await get();
    return (!tab?.pendingUrl || session.origins.allowsPage(tab.pendingUrl)) && { tab };
  });
  return settled.then(({ tab }) => tab, get);
}

/** Takes one of the session's own tabs out of a hung or crashed process. It comes back blank, with no history. */
export async function resetTab(session: Session, tabId: number): Promise<{ reset: boolean }> {
  const held = session.tabs.get(tabId);
  if (held?.held !== 'own') return { reset: false };
  await held.attachment?.detach();
  held.fresh = true;
  await chrome.tabs.update(tabId, { url: WAY_TO_BLANK });
  return { reset: true };
}

/** A discarded tab lives on under a new id, with the same holder and the same index. Gives whether it has a holder. */
export function followReplacedTab(newTabId: number, tabId: number): boolean {
  const holder = holderOf(tabId);
  const held = holder?.tabs.get(tabId);
  if (holder && held) {
    void held.attachment?.detach();
    holder.tabs.delete(tabId);
    holder.tabs.set(newTabId, held);
    if (holder.spareTabId === tabId) holder.spareTabId = newTabId;
  }
  for (const session of holder ? [holder] : sessions) session.peer.emit('tab.replaced', { tabId, newTabId });
  return holder !== undefined;
}
