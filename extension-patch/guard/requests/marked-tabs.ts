import { pollUntil } from '../../../lib/async/waiting.ts';
import { BridgeError } from '../../../lib/protocol/errors.ts';
import type { NewTabMessage } from '../../../lib/protocol/page-messages.ts';
import { removeTab } from '../browser/tabs.ts';

/** Where only the driver can open a tab in the right space, it opens a marked page of ours for the session to adopt. */

const ADOPTION_MS = 15_000;

const tabsByMark = new Map<string, number>();

export function onMarkedPage({ mark }: NewTabMessage, tabId: number): void {
  tabsByMark.set(mark, tabId);
  setTimeout(() => {
    if (tabsByMark.delete(mark)) void removeTab(tabId);
  }, ADOPTION_MS);
}

export async function takeMarkedTab(mark: string, signal: AbortSignal): Promise<number> {
  const onTimeout = () =>
    new BridgeError(
      'timed_out',
      'The new tab did not appear in this profile.',
      'Check that the space still belongs to it.',
    );
  const tabId = await pollUntil({ ms: ADOPTION_MS, everyMs: 10, signal, onTimeout }, () => tabsByMark.get(mark));
  tabsByMark.delete(mark);
  return tabId;
}
