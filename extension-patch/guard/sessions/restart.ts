import { ignoring, noting } from '../../../lib/async/catching.ts';
import { sleep } from '../../../lib/async/waiting.ts';
import { NOT_ATTACHED } from '../../../lib/protocol/refusals.ts';
import { detachDebugger } from '../browser/debugger.ts';
import { finishLeaving } from '../debugger/close.ts';
import { ledger, takeOverLedger } from '../tabs/commit.ts';
import { holdsOf } from '../tabs/ledger.ts';
import { endSession } from './end.ts';
import { followLedger, sessionWithId } from './session.ts';

const RETRY_MS = 1000;

/** What a new worker does first. Until it has read the ledger it changes nothing, however long that takes. */
export async function takeOver(): Promise<void> {
  const detaching = detachLeftovers().catch(noting("detaching the last worker's debuggers"));
  while (!(await takeOverLedger().then(() => true, noting('loading the ledger')))) await sleep(RETRY_MS);
  followLedger();
  await detaching;

  // The last worker may have stopped half-way through these.
  for (const { id, state } of ledger().sessions.values()) {
    const session = sessionWithId(id);
    if (session && state.name === 'ending') void endSession(session);
    else for (const [tabId] of holdsOf(ledger(), id)) finishLeaving(tabId).catch(noting('letting go of a tab'));
  }
}

/** Attachments outlive their worker, and nobody would answer for them. The list has DevTools' too, which stay. */
async function detachLeftovers(): Promise<void> {
  const attached = (await chrome.debugger.getTargets()).filter((target) => target.attached && target.tabId);
  await Promise.all(attached.map(({ tabId }) => detachDebugger({ tabId }).catch(ignoring(NOT_ATTACHED))));
}
