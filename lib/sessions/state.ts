import type { GuardSession } from '../link/guard-session.ts';
import type { BridgeError } from '../protocol/errors.ts';

/** Where a session is in its life. `guard` is its side in the browser, which lasts as long as one link. */
export type SessionState =
  /** It has not needed the browser yet, or has lost its link. The next call connects. */
  | { name: 'not_connected' }
  /** This process is taking the session over from an earlier one, whose carrier dropped. */
  | { name: 'resuming' }
  | { name: 'active'; guard: GuardSession }
  /** A pause outlasts the link. Only the guard can say that the person has lifted it. */
  | { name: 'paused'; guard: GuardSession | undefined }
  /** Its carrier dropped. This process is done with it, and another may resume it. */
  | { name: 'disconnected' }
  | { name: 'stopped'; reason: BridgeError };

export type SessionEvent =
  | { type: 'resume_began' | 'resume_ended' | 'carrier_dropped' }
  | { type: 'joined' | 'pause_changed'; guard: GuardSession; paused: boolean }
  | { type: 'link_closed'; guard: GuardSession }
  | { type: 'stopped'; reason: BridgeError };

/** News from an earlier link changes nothing, and nothing follows the two final states. */
export function nextState(state: SessionState, event: SessionEvent): SessionState {
  if (state.name === 'stopped' || state.name === 'disconnected') return state;
  switch (event.type) {
    case 'resume_began':
      return state.name === 'not_connected' ? { name: 'resuming' } : state;
    case 'resume_ended':
      return state.name === 'resuming' ? { name: 'not_connected' } : state;
    case 'joined':
      return linked(event);
    case 'pause_changed':
      return event.guard === guardOf(state) ? linked(event) : state;
    case 'link_closed':
      if (event.guard !== guardOf(state)) return state;
      return state.name === 'paused' ? { name: 'paused', guard: undefined } : { name: 'not_connected' };
    case 'carrier_dropped':
      return { name: 'disconnected' };
    case 'stopped':
      return { name: 'stopped', reason: event.reason };
  }
}

export function guardOf(state: SessionState): GuardSession | undefined {
  return 'guard' in state ? state.guard : undefined;
}

function linked({ guard, paused }: { guard: GuardSession; paused: boolean }): SessionState {
  return paused ? { name: 'paused', guard } : { name: 'active', guard };
}
