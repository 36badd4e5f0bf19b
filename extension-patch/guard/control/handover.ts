import { pollUntil, within } from '../../../lib/async/waiting.ts';
import { isWebUrl } from '../../../lib/policy/origins.ts';
import { alreadyGone, BridgeError } from '../../../lib/protocol/errors.ts';
import type { Answer, HandoverPrompt } from '../../../lib/protocol/requests/prompts.ts';
import { showsHiddenOrigin } from '../debugger/attach.ts';
import { sendToTab } from '../debugger/commands.ts';
import { forgetPersonTab, personTabs, writeRules } from '../origins/blocking.ts';
import { attachDebugger, detachDebugger } from '../other-clients.ts';
import { type HeldTab, noSuchTab, type Session } from '../session.ts';
import { isHiddenTab } from '../tabs.ts';
import { endHandover, handedTabs } from './handed-tabs.ts';
import { bringForward } from './windows.ts';

const LOAD_MS = 10_000;

/** Makes the tab the person's while they are asked. Only Return gives it back: on any other ending it stays theirs. */
export async function handOver(
  session: Session,
  handover: HandoverPrompt,
  ask: () => Promise<Answer>,
): Promise<Answer> {
  const { tabId, ranScript } = handover;
  if (tabId === null) return ask();
  const held = session.tabs.get(tabId);
  if (!held?.attachment) throw noSuchTab();
  const { url = '' } = await chrome.tabs.get(tabId);
  if (ranScript) await dropScripts(session, tabId, held);

  let answer: Answer | undefined;
  let tabReturned = false;
  try {
    await held.attachment?.detach();
    session.tabs.delete(tabId);
    session.peer.emit('tab.gone', { tabId, reason: 'released' });
    session.noteHandover(tabId, held);
    if (ranScript && isWebUrl(url)) await loadUnderRules(session, tabId, url);
    handedTabs.set(tabId, session);
    personTabs.add(tabId);
    chrome.webNavigation.onCreatedNavigationTarget.addListener(onPopup);
    await writeRules();
    await bringForward(tabId);
    answer = await ask();
    tabReturned = answer.choice === 'yes' && (await takeBack(session, tabId, held).catch(() => false));
  } finally {
    endHandover(session, tabReturned ? tabId : undefined);
    if (!handedTabs.size) chrome.webNavigation.onCreatedNavigationTarget.removeListener(onPopup);
    if (!tabReturned) personTabs.add(tabId);
    await writeRules();
  }
  return { ...answer, tabReturned };
}

function onPopup({ sourceTabId, tabId }: { sourceTabId: number; tabId: number }): void {
  const session = handedTabs.get(sourceTabId);
  if (!session) return;
  handedTabs.set(tabId, session);
  void writeRules();
}

/** A page can refuse a reload, or survive it in a cache. By way of a blank page with no history, it does neither. */
async function dropScripts(session: Session, tabId: number, { attachment, openerId }: HeldTab): Promise<void> {
  await attachment?.send({ tabId, method: 'Page.navigate', params: { url: 'about:blank' } });
  await sendToTab({ tabId }, 'Page.resetNavigationHistory');
  // Script in the tab's opener or in one of its popups can reach into it.
  for (const [otherId, other] of session.tabs) {
    if (otherId === openerId || other.openerId === tabId) await chrome.tabs.reload(otherId).catch(alreadyGone);
  }
}

/** The agent's script may have chosen this address, so it must not yet lead to a hidden origin. */
async function loadUnderRules(session: Session, tabId: number, url: string): Promise<void> {
  forgetPersonTab(tabId);
  await writeRules();
  await chrome.tabs.update(tabId, { url });
  await pollUntil({ ms: LOAD_MS, signal: session.ended, onTimeout: unresponsive }, async () => {
    const tab = await chrome.tabs.get(tabId);
    return !tab.pendingUrl && tab.url !== 'about:blank';
  });
}

/** Gives false for a tab that still shows a hidden origin. */
async function takeBack(session: Session, tabId: number, { held, openerId }: HeldTab): Promise<boolean> {
  const tab = await chrome.tabs.get(tabId);
  if ((tab.url !== 'about:blank' && isHiddenTab(session, tab)) || (await showsHiddenOrigin(session, tabId)))
    return false;
  await attachDebugger({ tabId }, '1.3');
  try {
    const deadline = { ms: LOAD_MS, signal: session.ended, onTimeout: unresponsive };
    await within(deadline, () => sendToTab({ tabId }, 'Page.resetNavigationHistory'));
  } finally {
    await detachDebugger({ tabId });
  }
  session.ended.throwIfAborted();
  // The person may have opened popups from it, which are theirs.
  session.tabs.set(tabId, { held, shared: true, ...(openerId !== undefined && { openerId }) });
  if (held === 'own') forgetPersonTab(tabId);
  session.noteVisit(tabId, tab.url ?? '', 'top');
  return true;
}

function unresponsive(): BridgeError {
  return new BridgeError(
    'tab_unresponsive',
    'The page did not load again.',
    'Open it in a new tab and hand that over.',
  );
}
