import { noting } from '../../../lib/async/catching.ts';
import { findTab } from '../browser/tabs.ts';
import { commit, commitInBackground, epochOf, holdOn } from '../tabs/commit.ts';
import type { GoneReason } from '../tabs/events.ts';
import type { SessionRecord } from '../tabs/ledger.ts';
import { Attachment } from './attachment.ts';

/** The latest attachment of each tab that a session holds. It stays after it is detached, for the next to wait on. */
const attachments = new Map<number, Attachment>();

/** Only one that is open. */
export function attachmentOn(tabId: number): Attachment | undefined {
  const attachment = attachments.get(tabId);
  return attachment?.isOpen ? attachment : undefined;
}

export function latestAttachmentOn(tabId: number): Attachment | undefined {
  return attachments.get(tabId);
}

/** The one before it is detached, so whatever that was waiting for ends. */
export function newAttachment(session: SessionRecord, tabId: number): Attachment {
  const giveUp = async () => (attachments.get(tabId) === attachment ? releaseTab(tabId, 'hidden') : undefined);
  const attachment: Attachment = new Attachment(session, tabId, giveUp, attachments.get(tabId));
  attachments.set(tabId, attachment);
  return attachment;
}

/** Resolves once the debugger is off the tab. */
export async function detachFrom(tabId: number): Promise<void> {
  const attachment = attachments.get(tabId);
  await attachment?.detach();
  if (attachments.get(tabId) === attachment) attachments.delete(tabId);
}

/** Its session lets go of a tab and hears so at once. The rules cover the tab until the debugger is off it. */
export async function releaseTab(tabId: number, reason: GoneReason): Promise<void> {
  if (!holdOn(tabId)) return;
  commitInBackground({ type: 'tab_staged', tabId, epoch: epochOf(tabId), stage: 'leaving', reason });
  const epoch = epochOf(tabId);
  await detachFrom(tabId);
  const tab = await findTab(tabId).catch(noting('looking at a released tab'));
  await commit({ type: 'tab_released', tabId, epoch, url: tab?.url ?? '' });
}
