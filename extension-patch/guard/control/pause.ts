import { pausedByPerson } from '../../../lib/protocol/refusals.ts';
import type { Session } from '../session.ts';
import { isHandingOver } from './handed-tabs.ts';
import { standingOf } from './standing.ts';

const ALWAYS = /^(?:session|control)\.|^prompt\.|^terminal\.leave$|^tabs\.(?:work|list|attach)$/;

/** What a client must send when a tab gains a frame or a request, or the page would hang under the person's hands. */
const UPKEEP =
  /\.(?:enable|disable)$|^(?:Target|Emulation|Fetch)\.|^Network\.set(?!Cookie)|^Runtime\.(?:runIfWaitingForDebugger|releaseObject)$|^Page\.(?:getFrameTree|createIsolatedWorld|setLifecycleEventsEnabled|setInterceptFileChooserDialog)$/;

/** Throws while the person has paused the session or holds one of its tabs, unless the request cannot act or read. */
export function refuseWhilePaused(session: Session, request: string, params: unknown): void {
  const { paused, command } = standingOf(session);
  if (!(paused || isHandingOver(session)) || ALWAYS.test(request)) return;
  const method = request === 'cdp.send' ? (params as { method: string }).method : '';
  // The gateway prepares each new document with this, to mask its passwords. An agent's own script never comes by it.
  if (UPKEEP.test(method) || (method === 'Runtime.evaluate' && command === 'mcp')) return;
  throw pausedByPerson();
}
