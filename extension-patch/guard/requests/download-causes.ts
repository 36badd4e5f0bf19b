import { findTab } from '../browser/tabs.ts';
import { attachmentOn } from '../debugger/attachments.ts';
import { ownerDecided } from '../navigation/new-tabs.ts';
import { type Session, sessionWithId } from '../sessions/session.ts';
import { holdOn } from '../tabs/commit.ts';
import { isHandingOver } from '../tabs/ledger.ts';

/**
 * Decides who caused a download. The browser does not say which tab one came from, so each response that could
 * become a download is noted with its cause, and matched by URL when one appears. In any doubt it is the person's.
 */

/** A download appears within milliseconds of its response. */
const SIGHTING_MS = 3000;
const IMMINENT_MS = 1000;
const POPUPS_KEPT = 100;

export const DOWNLOAD_FILTER: chrome.webRequest.RequestFilter = {
  urls: ['http://*/*', 'https://*/*'],
  types: ['main_frame', 'sub_frame', 'object', 'other'],
};

/** The session that caused something, or undefined for the person. It is decided as of the moment of the cause. */
type Cause = Promise<Session | undefined>;

interface Sighting {
  url: string;
  tabId: number;
  cause: Cause;
  at: number;
  /** It becomes a download unless its tab shows it. */
  likely: boolean;
}

let sightings: Sighting[] = [];
const requests = new Map<string, Cause>();
/** Popups that have shown no page yet. Their first request is the doing of whoever opened them. */
const blankPopups = new Map<number, Cause>();

/** The session whose download this is, if that is certain. Gives null while nothing is known of the URL. */
export async function takeCause(url: string): Promise<Session | undefined | null> {
  const matches = recentSightings().filter((sighting) => sighting.url === keyOf(url));
  if (!matches.length) return null;
  const causes = new Set(await Promise.all(matches.map(({ cause }) => cause)));
  if (causes.size > 1) return undefined;
  const taken = matches.find((match) => sightings.includes(match));
  sightings = sightings.filter((sighting) => sighting !== taken);
  return taken ? taken.cause : null;
}

export async function isDownloadImminent(session: Session): Promise<boolean> {
  const fresh = recentSightings().filter(({ likely, at }) => likely && Date.now() - at < IMMINENT_MS);
  return (await Promise.all(fresh.map(({ cause }) => cause))).includes(session);
}

/** For when the guard stops listening, and so would not hear these end. */
export function forgetDownloadCauses(): void {
  requests.clear();
  blankPopups.clear();
  sightings = [];
}

export function onRequest({ requestId, tabId }: { requestId: string; tabId: number }): undefined {
  // A redirect keeps its request's id, and its cause.
  if (!requests.has(requestId)) requests.set(requestId, causeIn(tabId));
}

export function onResponse({
  requestId,
  tabId,
  url,
  type,
  statusCode,
}: chrome.webRequest.OnHeadersReceivedDetails): undefined {
  if (statusCode >= 300 && statusCode < 400 && statusCode !== 304) return;
  sight(url, tabId, requests.get(requestId), type === 'main_frame' && statusCode !== 204);
  requests.delete(requestId);
}

export function onRequestFailed({ requestId }: { requestId: string }): void {
  requests.delete(requestId);
}

export function onPopup({ sourceTabId, tabId, url }: { sourceTabId: number; tabId: number; url: string }): void {
  if (!holdOn(sourceTabId)) return;
  const cause = causeIn(sourceTabId);
  blankPopups.set(tabId, cause);
  // One that became a download and closed is never heard of again.
  const [oldest = tabId] = blankPopups.keys();
  if (blankPopups.size > POPUPS_KEPT) blankPopups.delete(oldest);
  if (url.startsWith('blob:')) sight(url, tabId, cause, true);
}

export function onCommitted({ tabId, url }: { tabId: number; url: string }): void {
  if (url !== 'about:blank') blankPopups.delete(tabId);
  sightings = sightings.filter((sighting) => sighting.tabId !== tabId || sighting.url !== keyOf(url));
}

/** Only the debugger tells of a download that needs no request. */
export function onDebuggerEvent(
  { tabId = -1 }: chrome.debugger.Debuggee,
  method: string,
  params?: { url?: string },
): void {
  if (method !== 'Page.downloadWillBegin' || !params?.url) return;
  const url = keyOf(params.url);
  if (/^(?:blob|data):/.test(url)) sight(url, tabId, causeIn(tabId), true);
  else for (const sighting of sightings) sighting.likely ||= sighting.tabId === tabId && sighting.url === url;
}

/** The person can act only in a tab that is in front, and a borrowed tab is theirs again between calls. */
async function causeIn(tabId: number): Cause {
  if (tabId < 0) return undefined;
  const [working, acted] = [attachmentOn(tabId)?.work.isWorking, attachmentOn(tabId)?.hasActed];
  await ownerDecided(tabId);
  const session = sessionWithId(holdOn(tabId)?.session);
  // A popup that became a download may have closed already.
  if (!session) return blankPopups.get(tabId);
  if (session.record.paused || isHandingOver(session.record)) return undefined;
  const own = holdOn(tabId)?.how === 'own';
  if (working && (own || acted)) return session;
  if (blankPopups.has(tabId)) return blankPopups.get(tabId);
  if (!working && !own) return undefined;
  return (await findTab(tabId))?.active === false ? session : undefined;
}

function sight(url: string, tabId: number, cause: Cause | undefined, likely: boolean): void {
  recentSightings().push({
    url: keyOf(url),
    tabId,
    cause: cause ?? Promise.resolve(undefined),
    at: Date.now(),
    likely,
  });
}

function recentSightings(): Sighting[] {
  sightings = sightings.filter(({ at }) => Date.now() - at < SIGHTING_MS);
  return sightings;
}

/** The browser shortens a `data:` URL in some of its accounts, and drops a fragment in others. */
function keyOf(url: string): string {
  return url.slice(0, url.startsWith('data:') ? 256 : undefined).replace(/#.*/s, '');
}
