import { BridgeError, type ErrorCode } from './errors.ts';

const REFUSALS: ErrorCode[] = ['blocked_origin', 'not_permitted', 'denied', 'paused', 'stopped', 'expired', 'revoked'];

/** True where the person or a grant said no, and false where something was tried and failed. */
export function isRefusal(error: BridgeError | undefined): boolean {
  return error !== undefined && REFUSALS.includes(error.code);
}

/** The errors that the guard and the bridge both raise, so that an agent reads the same words from either. */

export function pageCrashed(): BridgeError {
  return new BridgeError('tab_crashed', 'The page has crashed.', 'Navigate to load a page again.');
}

export function keepsItsFrame(): BridgeError {
  return new BridgeError(
    'tab_busy',
    'Another extension, such as a password manager, keeps its frame in that tab, and the browser lets nothing drive the tab meanwhile.',
    "Ask the person to switch that extension's menu off for this site, or navigate elsewhere.",
  );
}

export function pausedByPerson(): BridgeError {
  return new BridgeError(
    'paused',
    'The person has paused this session. A call that was under way may have acted.',
    'Try again in a minute, and look at the page first: they may have changed it.',
  );
}

/** A guard that has forgotten the session cannot offer Continue, and to go on unasked would undo the pause. */
export function lostWhilePaused(): BridgeError {
  const cause = 'The browser or its extension restarted while the person had paused this session.';
  return new BridgeError('stopped', cause, 'Do not retry. Ask the person whether to start a new session.');
}
