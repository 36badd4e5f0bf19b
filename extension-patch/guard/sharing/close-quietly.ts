import { pollUntil } from '../../../lib/async/waiting.ts';
import { alreadyGone } from '../../../lib/protocol/errors.ts';
import { sendToTab } from '../debugger/commands.ts';
import { attachPastForeignFrames, detachPastForeignFrames } from '../debugger/foreign-frames.ts';
import { noSuchTab, type Session } from '../session.ts';
import { leaveGroup } from './session-groups.ts';

/** The browser gives a page that does not answer about half of this to unload. */
const CLOSE_MS = 1500;

/** Closes one of the session's own tabs without asking the person anything, and without leaving a saved group. */
export async function closeQuietly(session: Session, tabId: number): Promise<void> {
  const [tab] = await Promise.all([chrome.tabs.get(tabId).catch(alreadyGone), leaveGroup(session, tabId)]);
  const mayAsk = tab && !session.tabs.get(tabId)?.fresh && tab.status !== 'unloaded';
  if (mayAsk) await closeByDebugger(tabId).catch(alreadyGone);
  await chrome.tabs.remove(tabId).catch(alreadyGone);
}

/** `tabs.remove` would let the page ask "Leave site?", and wait for the person's answer. */
async function closeByDebugger(tabId: number): Promise<void> {
  await attachPastForeignFrames(tabId);
  try {
    const { targetInfo } = await sendToTab({ tabId }, 'Target.getTargetInfo');
    await sendToTab({ tabId }, 'Target.closeTarget', { targetId: (targetInfo as { targetId: string }).targetId });
  } finally {
    // The browser waits for ever for a hung page that is being debugged.
    await detachPastForeignFrames(tabId);
  }
  const isGone = async () => !(await chrome.tabs.get(tabId).catch(alreadyGone));
  await pollUntil({ ms: CLOSE_MS, everyMs: 5, onTimeout: noSuchTab }, isGone);
}
