import { stored } from '../browser/stored.ts';
import { findTab } from '../browser/tabs.ts';

const bound = stored<number | null>('session', 'terminalTab', null);

/** The tab that the person chose in the popup with "Use this tab as the terminal", while it is open. */
export async function terminalTabId(): Promise<number | undefined> {
  const tabId = await bound.get();
  return tabId === null ? undefined : (await findTab(tabId))?.id;
}

export function bindTerminalTab(tabId: number | null): Promise<void> {
  return bound.change(() => tabId);
}
