import { isWebUrl } from '../../lib/policy/origins.ts';
import { alreadyGone } from '../../lib/protocol/errors.ts';
import type { EventOf } from '../../lib/protocol/messages.ts';
import type { ListedTab } from '../../lib/protocol/requests/tabs.ts';
import { isWithheldFrom } from './control/handed-tabs.ts';
import { WAY_TO_BLANK } from './debugger/blank-page.ts';
import { takeMarkedTab } from './marked-tabs.ts';
import { isKeptFor } from './organize/kept-tabs.ts';
import { notePersonPage, personTabs, writeRules } from './origins/blocking.ts';
import { isHeldByOtherClient } from './other-clients.ts';
import { isReserved } from './recovery/orphans.ts';
import { holderOf, noSuchTab, type Session } from './session.ts';
import { closeQuietly } from './sharing/close-quietly.ts';

export async function listTabs(session: Session, heldOnly: boolean): Promise<ListedTab[]> {
  const tabs = heldOnly
    ? await Promise.all([...session.tabs.keys()].map((tabId) => chrome.tabs.get(tabId).catch(alreadyGone)))
    : await chrome.tabs.query({});
  return tabs.flatMap((tab) => {
    if (tab?.id === undefined || !isInScope(session, tab)) return [];
    const held = session.tabs.get(tab.id);
    if (held && (held.fresh || tab.url === WAY_TO_BLANK))
      return { tabId: tab.id, title: '', url: 'about:blank', held: held.held };
    if (isHiddenTab(session, tab)) return [];
    return {
      tabId: tab.id,
      title: tab.title ?? '',
      url: tab.url || (tab.pendingUrl ?? ''),
      held: held?.held ?? 'person',
    };
  });
}

/** Whether the session may hold this tab, whatever it shows. */
export function isInScope(session: Session, { id = -1, incognito }: chrome.tabs.Tab): boolean {
  if (session.tabs.has(id)) return id !== session.spareTabId;
  if (isWithheldFrom(session, id)) return false;
  const isPersons = personTabs.has(id) && !incognito;
  return (
    (isKeptFor(session, id) || (session.policy.tabs === 'all' && isPersons)) &&
    !holderOf(id) &&
    !isReserved(id) &&
    !isHeldByOtherClient(id)
  );
}

export function isHiddenTab(session: Session, { id = -1, url, pendingUrl }: chrome.tabs.Tab): boolean {
  const addresses = [url, pendingUrl].filter((address): address is string => Boolean(address));
  if (!addresses.every((address) => session.origins.allowsPage(address))) return true;
  // A blank or data: tab of the person's may have been written by a hidden page.
  return !session.tabs.has(id) && !isKeptFor(session, id) && !isWebUrl((addresses[0] ?? '').replace(/^blob:/, ''));
}

export async function openTab(session: Session, spareOnly: boolean): Promise<{ tabId: number } | null> {
  const { spareTabId } = session;
  session.spareTabId = undefined;
  if (spareTabId !== undefined && session.tabs.has(spareTabId)) return { tabId: spareTabId };
  if (spareOnly) return null;
  const { id } = await chrome.tabs.create({ url: WAY_TO_BLANK, active: false }).catch(openWindow);
  return holdFreshTab(session, id);
}

export async function adoptTab(session: Session, mark: string): Promise<{ tabId: number }> {
  const tabId = await takeMarkedTab(mark, session.ended);
  await chrome.tabs.update(tabId, { url: WAY_TO_BLANK });
  return holdFreshTab(session, tabId);
}

export async function closeTab(session: Session, tabId: number): Promise<{ closed: boolean }> {
  const tab = session.tabs.get(tabId);
  const closed = tab?.held === 'own';
  await tab?.attachment?.detach();
  if (closed) await closeQuietly(session, tabId);
  await releaseTab(session, tabId, closed ? 'closed' : 'released');
  return { closed };
}

/** The session lets go of a tab, which is the person's from then on if it is still open. */
export async function releaseTab(
  session: Session,
  tabId: number,
  reason: EventOf<'tab.gone'>['reason'],
): Promise<void> {
  const tab = session.tabs.get(tabId);
  if (!tab) return;
  const detached = tab.attachment?.detach();
  session.tabs.delete(tabId);
  session.peer.emit('tab.gone', { tabId, reason });
  if (reason === 'closed') return;
  personTabs.add(tabId);
  session.noteHandover(tabId, tab);
  await detached;
  notePersonPage(tabId, (await chrome.tabs.get(tabId).catch(alreadyGone))?.url);
  await writeRules();
}

async function holdFreshTab(session: Session, tabId: number | undefined): Promise<{ tabId: number }> {
  if (tabId === undefined) throw noSuchTab();
  if (session.ended.aborted) await chrome.tabs.remove(tabId).catch(alreadyGone);
  session.ended.throwIfAborted();
  session.tabs.set(tabId, { held: 'own', shared: false, fresh: true });
  personTabs.delete(tabId);
  await writeRules();
  return { tabId };
}

/** On macOS a browser keeps running after its last window has closed. */
async function openWindow(): Promise<{ id?: number | undefined }> {
  return (await chrome.windows.create({ url: WAY_TO_BLANK, focused: false }))?.tabs?.[0] ?? {};
}
