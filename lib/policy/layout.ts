import { BridgeError } from '../protocol/errors.ts';
import type { Group, Layout, Tab, Window } from '../protocol/requests/organize.ts';

/** Looks ids up in what a session may see, so that a stale id, a hidden one and another's get one answer. */

export function tabsOf({ windows }: Layout): Tab[] {
  return windows.flatMap(({ tabs }) => tabs);
}

export function findTab(layout: Layout, id: number): Tab {
  return tabsOf(layout).find(({ tab_id }) => tab_id === id) ?? refuseId('tab', id);
}

export function findWindow({ windows }: Layout, id: number): Window {
  return windows.find(({ window_id }) => window_id === id) ?? refuseId('window', id);
}

export function findGroup(layout: Layout, id: number): Group {
  requireGroups(layout);
  return (
    layout.windows.flatMap(({ groups }) => groups).find(({ group_id }) => group_id === id) ?? refuseId('group', id)
  );
}

export function requireGroups({ hasGroups }: Layout, window?: Pick<Window, 'incognito'>): void {
  if (hasGroups && !window?.incognito) return;
  throw new BridgeError(
    'unsupported',
    `Tab groups are unsupported in ${hasGroups ? 'a private window' : 'this browser'}.`,
    'Nothing was changed. Arrange the tabs without groups.',
  );
}

export function refuseId(kind: 'tab' | 'window' | 'group' | 'bookmark', id: number | string): never {
  throw new BridgeError(
    'not_found',
    `There is no ${kind} ${JSON.stringify(id)} within reach.`,
    `Nothing was changed. Take a present id from ${kind}-list.`,
  );
}
