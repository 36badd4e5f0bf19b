import * as z from 'zod';
import { BridgeError, messageOf } from '../../../lib/protocol/errors.ts';
import {
  type CdpArguments,
  type CdpFields,
  type CdpMethod,
  type CdpResult,
  typedSend,
} from '../../../lib/protocol/requests/cdp.ts';
import { parseMessage } from '../../../lib/protocol/wire.ts';

/** Sends a command of the guard's own. */
export function command<Method extends CdpMethod>(
  target: chrome.debugger.DebuggerSession,
  method: Method,
  ...params: CdpArguments<Method>
): Promise<CdpResult<Method>> {
  return typedSend((name, fields) => sendToTab(target, name, fields))(method, ...params);
}

/** Sends any command, unchecked. A client's must have passed policy first. */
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
  return parseMessage(z.object({ message: z.string() }), message)?.message ?? message;
}
