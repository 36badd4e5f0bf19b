import { ignoring, noting } from '../../../lib/async/catching.ts';
import { pollUntil } from '../../../lib/async/waiting.ts';
import { findTab, removeTab } from '../browser/tabs.ts';
import { commitInBackground, epochOf, holdOn } from '../tabs/commit.ts';
import { untilRegrouped } from '../tabs/groups.ts';
import { isUnused } from '../tabs/ledger.ts';
import { noSuchTab } from '../tabs/scope.ts';
import { detachFrom, releaseTab } from './attachments.ts';
import { command } from './commands.ts';
import { attachPastForeignFrames, detachPastForeignFrames } from './foreign-frames.ts';
import { announceLeaving } from './leave-prompt.ts';

/** The browser gives a page that does not answer about half of this to unload. */
const CLOSE_MS = 1500;

/**
 * Closes an agent's tab, without asking the person anything and without leaving a saved group.
 * Gives false if the browser would not, and then releases the tab.
 */
export async function closeQuietly(tabId: number): Promise<boolean> {
  const hold = holdOn(tabId);
  commitInBackground({ type: 'tab_staged', tabId, epoch: epochOf(tabId), stage: 'closing' });
  const [tab] = await Promise.all([findTab(tabId), detachFrom(tabId), untilRegrouped()]);
  const mayAsk = tab && !(hold && isUnused(hold)) && tab.status !== 'unloaded';
  if (mayAsk) await closeByDebugger(tabId).catch(noting('closing a tab by the debugger'));
  if (!(await isGone(tabId))) await removeTab(tabId);
  if (await untilGone(tabId).catch(ignoring('no_tab'))) {
    commitInBackground({ type: 'tab_closed', tabId });
    return true;
  }
  await releaseTab(tabId, 'released');
  return false;
}

/** For a tab that was on its way out when the worker stopped, or when it got a new id. */
export async function finishLeaving(tabId: number): Promise<void> {
  const stage = holdOn(tabId)?.stage;
  if (stage === 'closing') await closeQuietly(tabId);
  if (stage === 'leaving') await releaseTab(tabId, 'released');
}

/** `tabs.remove` would let the page ask "Leave site?", and wait for the person's answer. */
async function closeByDebugger(tabId: number): Promise<void> {
  await announceLeaving(tabId);
  await attachPastForeignFrames(tabId);
  try {
    const { targetInfo } = await command({ tabId }, 'Target.getTargetInfo');
    await command({ tabId }, 'Target.closeTarget', { targetId: targetInfo.targetId });
  } finally {
    // The browser waits for ever for a hung page that is being debugged.
    await detachPastForeignFrames(tabId);
  }
  await untilGone(tabId);
}

function untilGone(tabId: number): Promise<boolean> {
  return pollUntil({ ms: CLOSE_MS, everyMs: 5, onTimeout: noSuchTab }, () => isGone(tabId));
}

async function isGone(tabId: number): Promise<boolean> {
  return !(await findTab(tabId));
}
