import { ignoring } from '../../../lib/async/catching.ts';
import { pollUntil } from '../../../lib/async/waiting.ts';
import { BridgeError } from '../../../lib/protocol/errors.ts';
import { GONE } from '../browser/tabs.ts';
import { inForce } from '../tabs/commit.ts';

/** A tab that was blocked only because the rules did not yet know whose it is gets one more try. */

/** Long enough for a chain of redirects. Later, a block is deliberate or the person's own content blocker's. */
const CHANCE_MS = 5000;

const chances = new Map<number, number>();

export function allowReload(tabId: number): void {
  const now = Date.now();
  for (const [id, endsAt] of chances) if (endsAt < now) chances.delete(id);
  chances.set(tabId, now + CHANCE_MS);
}

/**
 * Reloads the tab; with `blockedUrl`, only if it shows that error page. Unlike a new navigation, a reload keeps its
 * initiator, so the rules judge it as they did the first try and the site gets the same cookies.
 */
export async function reloadOnce(tabId: number, blockedUrl?: string): Promise<void> {
  const hasChance = (chances.get(tabId) ?? 0) > Date.now();
  chances.delete(tabId);
  if (!hasChance) return;
  await inForce();
  const onTimeout = () => new BridgeError('timed_out', 'The tab is still loading.', '');
  const tab = await pollUntil({ ms: CHANCE_MS, everyMs: 10, onTimeout }, async () => {
    const current = await chrome.tabs.get(tabId);
    return current.status === 'complete' && !current.pendingUrl ? current : undefined;
  }).catch(ignoring('timed_out', GONE));
  const frame = await chrome.webNavigation.getFrame({ tabId, frameId: 0 }).catch(ignoring(GONE));
  const showsError = frame?.errorOccurred && tab?.url?.split('#')[0] === blockedUrl?.split('#')[0];
  if (tab && (showsError || !blockedUrl)) await chrome.tabs.reload(tabId).catch(ignoring(GONE));
}
