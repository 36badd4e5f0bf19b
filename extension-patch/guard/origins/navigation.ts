import { hostOf, isWebUrl } from '../../../lib/policy/origins.ts';
import { alreadyGone } from '../../../lib/protocol/errors.ts';
import { EXTENSION_ORIGIN } from '../../../lib/protocol/extension.ts';
import { WAY_TO_BLANK } from '../debugger/blank-page.ts';
import { holderOf, type Session, sessions } from '../session.ts';
import { releaseTab } from '../tabs.ts';
import { notePersonHost, notePersonPage, personTabs, writeRules } from './blocking.ts';
import { hasKnownSource, ownerDecided } from './ownership.ts';
import { allowReload, reloadOnce } from './second-try.ts';

/** What happens when a tab heads for a hidden origin: the person gets there, and an agent does not. */

interface FailedRequest {
  tabId: number;
  url: string;
  type: string;
  method: string;
  error: string;
  /** Absent when the browser itself began the navigation, as from the address bar. */
  initiator?: string | undefined;
}

interface Navigation {
  tabId: number;
  frameId: number;
  url: string;
}

const PERSONS_TRANSITIONS = ['typed', 'auto_bookmark', 'generated', 'keyword', 'keyword_generated'];

/** By host, the tab that first took the person to a hidden site. Its service worker may have run ahead of the rules. */
const firstVisits = new Map<string, number>();
const FIRST_VISIT_MS = 5000;

export function onRequestFailed(request: FailedRequest): void {
  if (request.error !== 'net::ERR_BLOCKED_BY_CLIENT') return;
  const blockers = sessionsHiding(request.url);
  if (!blockers.length) return;
  if (request.tabId === chrome.tabs.TAB_ID_NONE) void onWorkerBlocked(request);
  else if (request.type === 'main_frame') void onPageBlocked(request, blockers);
  else if (request.type === 'sub_frame') void onFrameBlocked(request, blockers);
}

/** A service worker answers a navigation before any rule sees it, so this is the only news of one. */
export async function onNavigationStarted({ tabId, frameId, url }: Navigation): Promise<void> {
  if (!isWebUrl(url) || !sessionsHiding(url).length) return;
  await ownerDecided(tabId);
  if (holderOf(tabId) || !notePersonHost(url)) return;
  if (frameId === 0) noteFirstVisit(tabId, hostOf(new URL(url)));
  await writeRules();
}

export function onCommitted({ tabId, frameId, url, transitionType }: Navigation & { transitionType: string }): void {
  const session = holderOf(tabId);
  if (!session) {
    if (!personTabs.has(tabId)) return;
    if (frameId === 0 ? notePersonPage(tabId, url) : notePersonHost(url)) void writeRules();
    return;
  }
  if (session.noteVisit(tabId, url, frameId === 0 ? 'top' : 'child')) void writeRules();
  // A service worker or a cache can show a page with no request for a rule to block.
  const isHidden = frameId === 0 ? !session.origins.allowsPage(url) : session.origins.hides(url);
  if (!isHidden || url === WAY_TO_BLANK || session.tabs.get(tabId)?.fresh) return;
  const byPerson =
    frameId === 0 && PERSONS_TRANSITIONS.includes(transitionType) && wasPersonsNavigation(session, tabId);
  void (byPerson ? releaseTab(session, tabId, 'hidden') : turnBack(session, tabId));
}

/** A popup can fail with no request for a rule to block: in a service worker, or at an extension's page. */
export function onNavigationFailed({ tabId, frameId, url, error }: Navigation & { error: string }): void {
  const session = holderOf(tabId);
  const tab = session?.tabs.get(tabId);
  if (!session || frameId !== 0 || tab?.openerId === undefined || tab.attachment) return;
  const isHidden = session.origins.hides(url) && !/BLOCKED_BY_CLIENT|ABORTED/.test(error);
  if (isHidden || url.startsWith('chrome-extension:')) void turnBack(session, tabId);
}

async function onPageBlocked({ tabId, url, method, initiator }: FailedRequest, blockers: Session[]): Promise<void> {
  await ownerDecided(tabId);
  const holder = holderOf(tabId);
  if (holder && blockers.includes(holder)) {
    // The session's own navigations have the extension as their initiator.
    const fromBrowser = !initiator || (initiator.startsWith('chrome') && initiator !== EXTENSION_ORIGIN);
    if (!fromBrowser || !wasPersonsNavigation(holder, tabId)) {
      const hasLeft = holder.tabs.get(tabId)?.attachment?.showsHidden === false;
      return hasLeft ? undefined : turnBack(holder, tabId);
    }
    await releaseTab(holder, tabId, 'hidden');
    allowReload(tabId);
  } else if (!hasKnownSource(tabId) && blockers.some((session) => session.drives(initiator))) {
    // Nothing shows that the person opened this tab, and a second try would do for the agent what was refused.
    return;
  } else if (!holder && blockers.every(({ origins }) => origins.hides(initiator ?? ''))) {
    // A hidden page sent the tab here, and the rules took it for a driven page on another port of its host.
    if (notePersonPage(tabId, url)) allowReload(tabId);
  }
  if (method === 'GET') await reloadOnce(tabId, url);
}

/** A page that loads fast can ask for its payment form before the rules know whose the new tab is. */
async function onFrameBlocked({ tabId, initiator }: FailedRequest, blockers: Session[]): Promise<void> {
  await ownerDecided(tabId);
  const holder = holderOf(tabId);
  if (holder && blockers.includes(holder)) return;
  const isSteerable = (session: Session) => session.sharedHosts.size > 0 && session.drives(initiator);
  if (!blockers.some(isSteerable)) await reloadOnce(tabId);
}

async function onWorkerBlocked({ url }: FailedRequest): Promise<void> {
  const host = hostOf(new URL(url));
  const tabId = firstVisits.get(host);
  if (tabId === undefined || holderOf(tabId)) return;
  firstVisits.delete(host);
  allowReload(tabId);
  await reloadOnce(tabId);
}

function noteFirstVisit(tabId: number, host: string): void {
  firstVisits.set(host, tabId);
  setTimeout(() => firstVisits.delete(host), FIRST_VISIT_MS);
}

function sessionsHiding(url: string): Session[] {
  return [...sessions].filter((session) => session.origins.hides(url));
}

function wasPersonsNavigation(session: Session, tabId: number): boolean {
  return !session.tabs.get(tabId)?.attachment?.mayHaveNavigated;
}

/** An attached tab is left blank. A popup that the agent has not selected is closed. */
async function turnBack(session: Session, tabId: number): Promise<void> {
  const tab = session.tabs.get(tabId);
  if (tab?.attachment) return tab.attachment.leaveHiddenPage();
  if (tab?.held !== 'own') return releaseTab(session, tabId, 'hidden');
  session.peer.emit('tab.blocked', { tabId: tab.openerId ?? tabId, popup: true });
  await chrome.tabs.remove(tabId).catch(alreadyGone);
}
