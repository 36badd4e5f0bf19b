import type { Layout, Tab } from '../../../../lib/protocol/requests/organize.ts';
import { hasTabGroups } from '../../browser/tab-groups.ts';
import { WAY_TO_BLANK } from '../../debugger/blank-page.ts';
import type { Session } from '../../sessions/session.ts';
import { isHiddenTab, isInScope, relationOf } from '../../tabs/scope.ts';

const NO_GROUP = -1;
const NEW_TAB_PAGE = /^(?:chrome|edge):\/\/newtab\/$/;

/** The one account of windows, groups and tab order. A window or group exists in it only through a tab within reach. */
export async function readLayout(session: Session): Promise<Layout> {
  const [windows, groups] = await Promise.all([chrome.windows.getAll({ populate: true }), chrome.tabGroups.query({})]);
  // Only now, because a query that hangs is how a browser without groups is found out.
  const hasGroups = await hasTabGroups();
  return {
    hasGroups,
    windows: windows.flatMap(({ id = -1, type = 'normal', focused, incognito, tabs: all = [] }) => {
      const tabs = all.filter((tab) => isWithinReach(session, tab)).map((tab, index) => describe(session, tab, index));
      if (!hasGroups || incognito) for (const tab of tabs) tab.group_id = null;
      const inOrder = [...new Set(tabs.map(({ group_id }) => group_id))]
        .flatMap((groupId) => groups.filter((group) => group.id === groupId))
        .map(({ id: group_id, title = '', color, collapsed }) => {
          const tab_ids = tabs.filter((tab) => tab.group_id === group_id).map(({ tab_id }) => tab_id);
          return { group_id, window_id: id, title, color, collapsed, tab_ids };
        });
      return tabs.length ? { window_id: id, type, focused, incognito, tabs, groups: inOrder } : [];
    }),
  };
}

function isWithinReach(session: Session, tab: chrome.tabs.Tab): boolean {
  return isInScope(session.record, tab) && (isBlankOfOwn(session, tab) || !isHiddenTab(session.record, tab));
}

function describe(session: Session, tab: chrome.tabs.Tab, index: number): Tab {
  const { id = -1, windowId, groupId = NO_GROUP, title = '', url, pendingUrl = '', active, pinned } = tab;
  return {
    tab_id: id,
    window_id: windowId,
    index,
    group_id: groupId === NO_GROUP ? null : groupId,
    ...(isBlankOfOwn(session, tab) ? { title: '', url: 'about:blank' } : { title, url: url || pendingUrl }),
    active,
    pinned,
    own: isOwn(session, id),
  };
}

function isOwn(session: Session, tabId: number): boolean {
  return relationOf(session.record, tabId) === 'own';
}

function isBlankOfOwn(session: Session, { id = -1, url, pendingUrl }: chrome.tabs.Tab): boolean {
  const isBlank = (address = '') => ['', 'about:blank', WAY_TO_BLANK].includes(address) || NEW_TAB_PAGE.test(address);
  return isOwn(session, id) && isBlank(url) && isBlank(pendingUrl);
}
