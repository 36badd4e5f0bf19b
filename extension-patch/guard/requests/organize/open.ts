import { ignoring, noting } from '../../../../lib/async/catching.ts';
import { pollUntil, sleep } from '../../../../lib/async/waiting.ts';
import { findWindow, requireGroups } from '../../../../lib/policy/layout.ts';
import { blockedOrigin, isWebUrl } from '../../../../lib/policy/origins.ts';
import { BridgeError } from '../../../../lib/protocol/errors.ts';
import type { Opening } from '../../../../lib/protocol/requests/organize.ts';
import { findTab, GONE, removeTab } from '../../browser/tabs.ts';
import { WAY_TO_BLANK } from '../../debugger/blank-page.ts';
import { onTurnedBack } from '../../navigation/unclaimed-tabs.ts';
import type { Session } from '../../sessions/session.ts';
import { commitInBackground, holdOn, inForce, recordOf } from '../../tabs/commit.ts';
import { noSuchTab } from '../../tabs/scope.ts';
import { requireTabStrip } from './arrange.ts';
import { makeGroup } from './groups.ts';
import { readLayout } from './layout.ts';

const BLANK_MS = 10_000;
/** A page that takes longer goes on loading, under the kept tab's rules. */
const LOAD_MS = 10_000;

/** Opens all the tabs or none. Each starts blank, and sets off only once its rules are in force. */
export async function openTabs(session: Session, opening: Opening): Promise<{ tabIds: number[] }> {
  const urls = opening.runs.flatMap((run) => run.urls);
  if (urls.some((url) => url !== null && !(isWebUrl(url) && session.origins.allowsPage(url)))) {
    throw blockedOrigin('That address');
  }
  let { windowId, incognito } = await chooseWindow(session, opening);
  const tabIds: number[] = [];
  try {
    while (tabIds.length < urls.length) {
      const tab = await openBlank(session, { ...opening, windowId, incognito });
      const { id = -1 } = tab;
      ({ windowId } = tab);
      tabIds.push(id);
      commitInBackground({ type: 'tab_kept', tabId: id, session: session.id });
      if (recordOf(id)?.owner.kind !== 'kept') throw session.ended.reason ?? noSuchTab();
    }
    await inForce();
    const ungrouped = [...tabIds];
    for (const { urls, group } of opening.runs) {
      const members = ungrouped.splice(0, urls.length);
      if (group) await makeGroup(members, windowId ?? -1, group);
    }
    await Promise.all(tabIds.map((tabId, index) => load(session, tabId, urls[index] ?? null)));
    if (opening.active) await chrome.tabs.update(tabIds[0] ?? -1, { active: true });
    return { tabIds };
  } catch (error) {
    // The browser would save a group whose tabs are closed.
    for (const tabId of tabIds) await chrome.tabs.ungroup(tabId).catch(noting('ungrouping a tab'));
    await Promise.all(tabIds.map(removeTab));
    throw error;
  }
}

/** With no id, the tabs need a new window. */
async function chooseWindow(session: Session, opening: Opening): Promise<Pick<Opening, 'windowId' | 'incognito'>> {
  const layout = await readLayout(session);
  const named = opening.windowId === undefined ? undefined : findWindow(layout, opening.windowId);
  const { incognito } = named ?? opening;
  if (opening.runs.some(({ group }) => group)) requireGroups(layout, { incognito });
  if (named) {
    requireTabStrip(named);
    if (!opening.incognito || incognito) return { windowId: named.window_id, incognito };
    throw new BridgeError('bad_usage', `The window ${named.window_id} is not private.`, 'Leave window_id out.');
  }
  if (incognito && !(await chrome.extension.isAllowedIncognitoAccess())) {
    const remedy = 'Ask the person to turn on "Allow in Incognito" in the details of the extension.';
    throw new BridgeError('unsupported', 'The guard is not allowed in private windows of this profile.', remedy);
  }
  if (opening.newWindow) return { incognito };
  // Only a private window that is the caller's already, since the person's are out of reach.
  if (incognito) return { windowId: layout.windows.find((window) => window.incognito)?.window_id, incognito };
  const windowTypes: chrome.windows.QueryOptions['windowTypes'] = ['normal'];
  const last = await chrome.windows.getLastFocused({ windowTypes }).catch(ignoring(GONE));
  const windows = [...(last ? [last] : []), ...(await chrome.windows.getAll({ windowTypes }))];
  return { windowId: windows.find((window) => !window.incognito)?.id, incognito };
}

async function openBlank(session: Session, opening: Opening): Promise<chrome.tabs.Tab> {
  const { windowId, incognito, active, blankTabId } = opening;
  session.ended.throwIfAborted();
  const hold = holdOn(blankTabId ?? -1);
  if (blankTabId !== undefined && hold?.session === session.id && hold.stage === 'fresh')
    return chrome.tabs.get(blankTabId);
  // A private window shows no page of an extension, so there a tab starts on the new-tab page.
  const start = incognito ? {} : { url: WAY_TO_BLANK };
  if (windowId !== undefined) return chrome.tabs.create({ ...start, windowId, active: false });
  const [tab] = (await chrome.windows.create({ ...start, incognito, focused: active }))?.tabs ?? [];
  if (tab) return tab;
  throw new BridgeError('unsupported', 'The browser opened no window.', 'Open a tab in an existing one.');
}

async function load(session: Session, tabId: number, url: string | null): Promise<void> {
  const isAtRest = async () => {
    const tab = await findTab(tabId);
    return !tab || (tab.status === 'complete' && !tab.pendingUrl && tab.url !== WAY_TO_BLANK);
  };
  const onTimeout = () => new BridgeError('tab_unresponsive', 'The new tab did not load.', 'Try again.');
  await pollUntil({ ms: BLANK_MS, everyMs: 10, signal: session.ended, onTimeout }, isAtRest);
  if (url === null) return;

  let wasTurnedBack = false;
  const stopListening = onTurnedBack(tabId, () => {
    wasTurnedBack = true;
  });
  try {
    await chrome.tabs.update(tabId, { url });
    const until = Date.now() + LOAD_MS;
    do await sleep(20, session.ended);
    while (Date.now() < until && !wasTurnedBack && !(await isAtRest()));
    const tab = await findTab(tabId);
    if (wasTurnedBack || session.origins.hides(tab?.url ?? '')) throw blockedOrigin('The page that this led to');
  } finally {
    stopListening();
  }
}
