import { noting } from '../async/catching.ts';
import type { PageView } from '../playwright/page-view.ts';
import { BridgeError, hasCode } from '../protocol/errors.ts';
import type { Connection } from './tabs/connection.ts';
import { requireNoModal } from './tabs/page-work.ts';

export interface Turn {
  tabId: number;
  requestId: string;
  /** The longest wait for the commands ahead. */
  waitMs: number;
  signals: AbortSignal[];
}

/** Does work in a terminal's tab once every earlier command there has ended. The agent's current tab stays as it is. */
export async function inTurn<T>(
  connection: Connection,
  { tabId, requestId, waitMs, signals }: Turn,
  work: (page: PageView, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const { link } = connection.guard;
  const cancelling = new AbortController();
  const signal = AbortSignal.any([cancelling.signal, ...signals]);
  const stopListening = link.on('terminal.cancelled', (cancelled) => {
    const reason = new BridgeError('cancelled', 'The command was cancelled.', 'Run it again if it is still wanted.');
    if (cancelled.requestId === requestId) cancelling.abort(reason);
  });
  const setWorking = (working: boolean) => connection.pages.browser.attachedTab(tabId)?.setWorking(working);

  try {
    await link.request('terminal.enter', { tabId, requestId }, { ms: waitMs, signal }).catch((error) => {
      if (!hasCode(error, 'timed_out')) throw error;
      const cause = `The terminal was busy with another command for ${waitMs} ms, so this one was not run.`;
      throw new BridgeError('timed_out', cause, 'Try again with a longer timeout, or cancel the other.');
    });
    const view = await connection.pages.view(tabId, signal);
    requireNoModal(view);
    setWorking(true);
    // An aborted call is answered at once, and the next may be at work in this tab before the command has stopped.
    const stopWorking = () => setWorking(false);
    signal.addEventListener('abort', stopWorking);
    return await work(view, signal).finally(() => {
      signal.removeEventListener('abort', stopWorking);
      if (!signal.aborted) stopWorking();
    });
  } finally {
    stopListening();
    await link.request('terminal.leave', { requestId }).catch(noting('leaving the terminal'));
  }
}
