import { pollUntil, within } from '../../../lib/async/waiting.ts';
import { blockedOrigin } from '../../../lib/policy/origins.ts';
import { alreadyGone, BridgeError } from '../../../lib/protocol/errors.ts';
import { EXTENSION_ORIGIN } from '../../../lib/protocol/extension.ts';
import { isDetachment } from '../../../lib/protocol/refusals.ts';
import type { TargetInfo } from '../../../lib/protocol/requests/tabs.ts';
import { writeRules } from '../origins/blocking.ts';
import { type HeldTab, noSuchTab, type Session } from '../session.ts';
import { showOnceIfUnsized } from '../sharing/focus.ts';
import { isHiddenTab, isInScope, releaseTab } from '../tabs.ts';
import { Attachment } from './attachment.ts';
import { startAfresh, WAY_TO_BLANK } from './blank-page.ts';
import { sendToTab } from './commands.ts';
import { attachPastForeignFrames } from './foreign-frames.ts';

const LOAD_MS = 10_000;
const ASK_FRAMES_MS = 500;

/** Attaches the debugger to a tab of the session, or borrows one of the person's and attaches to that. */
export async function attachTab(session: Session, tabId: number): Promise<TargetInfo> {
  const tab = await chrome.tabs.get(tabId).catch(alreadyGone);
  if (!tab || !isInScope(session, tab)) throw noSuchTab();
  const held: HeldTab = session.tabs.get(tabId) ?? { held: 'borrowed', shared: true };
  if (!held.fresh && isHiddenTab(session, tab)) throw blockedOrigin('That tab');
  session.ended.throwIfAborted();
  session.tabs.set(tabId, held);
  try {
    await held.attachment?.detach();
    if (!held.fresh) await refuseHiddenContent(session, tabId, await framesOf(tabId));
    await writeRules();
    if (held.fresh) await waitForTab(session, tabId, ({ url, pendingUrl }) => url === 'about:blank' && !pendingUrl);
    if (tab.discarded || (tab.status === 'unloaded' && !held.fresh)) await wake(session, tabId);

    await attachPastForeignFrames(tabId);
    const attachment = new Attachment(session, tabId);
    held.attachment = attachment;
    if (session.ended.aborted || session.tabs.get(tabId) !== held) throw noSuchTab();
    await (held.fresh ? startAfresh(tabId, session.ended) : admitContent(session, tabId, held));
    held.fresh = false;
    return await attachment.begin();
  } catch (error) {
    await held.attachment?.detach();
    // A foreign frame can arrive at any moment, and the bridge then asks again.
    if (held.held === 'borrowed' && !isDetachment(error)) await releaseTab(session, tabId, 'released');
    throw error;
  }
}

export async function showsHiddenOrigin(session: Session, tabId: number): Promise<boolean> {
  return (await documentsOf(tabId)).some(({ url }) => session.origins.hides(url));
}

/** Checks again, now that the rules are in force and nothing can load unseen. */
async function admitContent(session: Session, tabId: number, { held }: HeldTab): Promise<void> {
  const documents = await documentsOf(tabId);
  await refuseHiddenContent(session, tabId, documents);
  if (held === 'borrowed') await refusePrivilegedHistory(tabId);
  // Last, because a site that counts as driven costs the person its hidden frames, and a refused tab is not driven.
  session.noteVisit(tabId, (await chrome.tabs.get(tabId)).url ?? '', 'top');
  for (const { url } of documents) session.noteVisit(tabId, url, 'child');
  await writeRules();
}

/** A hidden frame cannot be kept out of screenshots and clicks, and removing it would harm the person's page. */
async function refuseHiddenContent(session: Session, tabId: number, frames: { url: string }[]): Promise<void> {
  const tab = await chrome.tabs.get(tabId);
  if (isHiddenTab(session, tab)) throw blockedOrigin('That tab');
  if (frames.some(({ url }) => session.origins.hides(url))) {
    const remedy = 'Open the same URL in a new tab, where the frame stays empty.';
    throw new BridgeError('blocked_origin', 'That tab holds a frame that is hidden from agents.', remedy);
  }
}

/** The debugger stays attached on these pages, unlike on the browser's own, and a script can go back to them. */
async function refusePrivilegedHistory(tabId: number): Promise<void> {
  const { entries = [] } = await sendToTab({ tabId }, 'Page.getNavigationHistory');
  const isPrivileged = ({ url }: { url: string }) =>
    url !== WAY_TO_BLANK && (url.startsWith('file:') || url.replace(/^blob:/, '').startsWith(EXTENSION_ORIGIN));
  if (!(entries as { url: string }[]).some(isPrivileged)) return;
  const cause = "That tab's history holds a file or a page of the bridge, which are hidden from agents.";
  throw new BridgeError('blocked_origin', cause, 'Open the same URL in a new tab.');
}

/** Frames that the rules have blocked show nothing, so they do not count. */
async function framesOf(tabId: number): Promise<{ url: string }[]> {
  const frames = await chrome.webNavigation.getAllFrames({ tabId }).catch(alreadyGone);
  return (frames ?? []).filter((frame) => !frame.errorOccurred);
}

/**
 * The browser's list lacks blob: frames and those that were stopped while loading, so each document is asked for its
 * origin as well. Where a tab is too busy to answer, the debugger's events give such a frame away.
 */
async function documentsOf(tabId: number): Promise<{ url: string }[]> {
  const onTimeout = () => new BridgeError('tab_unresponsive', 'The frames did not answer.', '');
  const question = { target: { tabId, allFrames: true }, injectImmediately: true, func: () => origin };
  const [frames, answers] = await Promise.all([
    framesOf(tabId),
    within({ ms: ASK_FRAMES_MS, onTimeout }, () => chrome.scripting.executeScript(question)).catch(alreadyGone),
  ]);
  return [...frames, ...(answers ?? []).map(({ result }) => ({ url: result ?? '' }))];
}

/** The debugger attaches to a tab that was discarded, has crashed or was never loaded, but its commands hang. */
async function wake(session: Session, tabId: number): Promise<void> {
  await chrome.tabs.reload(tabId);
  await showOnceIfUnsized(tabId);
  await waitForTab(session, tabId, ({ discarded, status }) => !discarded && status === 'complete');
}

async function waitForTab(session: Session, tabId: number, isReady: (tab: chrome.tabs.Tab) => boolean): Promise<void> {
  const onTimeout = () =>
    new BridgeError('tab_unresponsive', 'The tab did not finish loading.', 'Try again, or open a new tab.');
  const deadline = { ms: LOAD_MS, everyMs: 5, signal: session.ended, onTimeout };
  await pollUntil(deadline, async () => isReady(await chrome.tabs.get(tabId)));
}
