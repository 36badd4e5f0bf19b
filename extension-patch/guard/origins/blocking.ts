import { oneAtATime } from '../../../lib/async/waiting.ts';
import { blockingConditions } from '../../../lib/policy/blocking-rules.ts';
import { hostOf, isWebUrl, type OriginMatcher } from '../../../lib/policy/origins.ts';
import { handedTabs } from '../control/handed-tabs.ts';
import { keptConditions, keptTabsLoaded } from '../organize/kept-tabs.ts';
import { holderOf, sessions } from '../session.ts';

/** Tabs known to be the person's, borrowed ones included. A tab of unknown owner is blocked like an agent's. */
export const personTabs = new Set<number>();
const personHosts = new Set<string>();
const personOrigins = new Map<number, URL>();

const inOrder = oneAtATime();
let written: string | undefined;

/** Brings the browser's rules in line with the guard's state. Once it resolves, they are in force. */
export function writeRules(): Promise<void> {
  return inOrder(async () => {
    await keptTabsLoaded;
    const conditions = blockingConditions({
      personTabIds: [...personTabs].filter((tabId) => !holderOf(tabId)),
      personHosts: [...personHosts],
      handedTabIds: [...handedTabs.keys()],
      sessions: [...sessions].map((session) => ({
        hidden: session.policy.hidden,
        tabIds: [...session.tabs.keys()],
        sharedHosts: [...session.sharedHosts],
        // What has been hidden since is the person's again.
        frameHosts: [...session.frameHosts].filter((host) => !session.origins.hides(`http://${host}`)),
        tabIdsOnHiddenPort: tabsOnHiddenPort(session.origins),
      })),
    }).concat(keptConditions());
    // Each write also empties the back-forward cache, which the person would feel.
    const wanted = JSON.stringify(conditions);
    if (wanted === written) return;
    const present = await chrome.declarativeNetRequest.getSessionRules();
    await chrome.declarativeNetRequest.updateSessionRules({
      removeRuleIds: present.map(({ id }) => id),
      addRules: conditions.map((condition, index) => ({
        id: index + 1,
        action: { type: 'block' },
        condition: condition as chrome.declarativeNetRequest.RuleCondition,
      })),
    });
    written = wanted;
  });
}

/** Notes a site that the person uses, so that its workers keep their access. Gives whether that is news. */
export function notePersonHost(url: string): boolean {
  if (!isWebUrl(url)) return false;
  const before = personHosts.size;
  return personHosts.add(hostOf(new URL(url))).size > before;
}

/** Notes what one of the person's tabs shows. Gives whether that is news. */
export function notePersonPage(tabId: number, url = ''): boolean {
  if (!isWebUrl(url)) return personOrigins.delete(tabId);
  const before = personOrigins.get(tabId)?.origin;
  const origin = new URL('/', url);
  personOrigins.set(tabId, origin);
  return notePersonHost(url) || before !== origin.origin;
}

export function forgetPersonTab(tabId: number): void {
  personTabs.delete(tabId);
  personOrigins.delete(tabId);
}

export function forgetPerson(): void {
  personTabs.clear();
  personHosts.clear();
  personOrigins.clear();
}

function tabsOnHiddenPort(origins: OriginMatcher): number[] {
  return [...personOrigins]
    .filter(([tabId, url]) => !holderOf(tabId) && origins.hides(url.href) && !origins.hides(`http://${url.hostname}`))
    .map(([tabId]) => tabId);
}
