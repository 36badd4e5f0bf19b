import { BridgeError, messageOf } from '../../../lib/protocol/errors.ts';
import type { CdpFields } from '../../../lib/protocol/requests/cdp.ts';

/** Sends a command unchecked: for the guard's own commands, and for those that policy has passed. */
export async function sendToTab(
  target: chrome.debugger.DebuggerSession,
  method: string,
  params: CdpFields = {},
): Promise<CdpFields> {
  try {
    return ((await chrome.debugger.sendCommand(target, method, params)) as CdpFields | undefined) ?? {};
  } catch (error) {
    throw new BridgeError('action_failed', protocolMessage(messageOf(error)), 'Look at the page again, then retry.');
  }
}

/** Chromium puts the protocol's error, as JSON, in the message of its own. Clients match on the inner one. */
function protocolMessage(message: string): string {
  try {
    return String(JSON.parse(message).message ?? message);
  } catch {
    return message;
  }
}
