import { noting } from '../../../lib/async/catching.ts';
import { commitInBackground, ledger } from '../tabs/commit.ts';
import { endSession } from './end.ts';
import { sessionWithId } from './session.ts';

/** Ends the sessions that do not come back in time. */

/** With no socket open, only a call to an extension API keeps the worker, and so this timer, alive. */
const KEEPALIVE_MS = 20_000;

let isWatching = false;

/** Runs after each commit. */
export function watchWaitingSessions(): void {
  const deadlines = [...ledger().sessions.values()].flatMap(({ state }) =>
    state.name === 'waiting' ? state.until : [],
  );
  if (!deadlines.length || isWatching) return;
  isWatching = true;
  setTimeout(lapse, Math.min(KEEPALIVE_MS, Math.min(...deadlines) - Date.now()));
}

function lapse(): void {
  chrome.runtime.getPlatformInfo().catch(noting('keeping the worker alive'));
  for (const { id, state } of ledger().sessions.values()) {
    if (state.name !== 'waiting') continue;
    commitInBackground({ type: 'session_lapsed', session: id, at: Date.now() });
    const session = sessionWithId(id);
    if (session?.ended.aborted) void endSession(session);
  }
  isWatching = false;
  watchWaitingSessions();
}
