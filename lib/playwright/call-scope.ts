import { AsyncLocalStorage } from 'node:async_hooks';
import { noting } from '../async/catching.ts';
import type { AttachedTab } from '../debugger/attached-tab.ts';
import type { ServerRequest } from './internals/connection.ts';

/** Playwright's requests to its own server that only look, and so can be made again. */
const LOOKS = new Set(['querySelector', 'resolveSelector', 'title']);
const ATTEMPTS = 4;

interface Scope {
  signal: AbortSignal;
  tab: AttachedTab;
}

const scopes = new AsyncLocalStorage<Scope | undefined>();

/**
 * Playwright MCP's tools ignore their signal: a cancelled click goes on waiting for its element, and would land during
 * a later call. Whatever `work` asks of Playwright, now or later, ends with this signal.
 */
export function inCallScope<T>(scope: Scope, work: () => Promise<T>): Promise<T> {
  return scopes.run(scope, work);
}

/** For a wait that does not go through Playwright. */
export function signalOfCall(): AbortSignal | undefined {
  return scopes.getStore()?.signal;
}

/** Whatever `work` asks of Playwright ends with this signal too, while the rest of its call goes on. */
export function inPartOfCall<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  const scope = scopes.getStore();
  return scopes.run(scope && { ...scope, signal: AbortSignal.any([scope.signal, signal]) }, work);
}

/** For clean-up, which must go on when its call has been cut short. */
export function outsideCall<T>(work: () => Promise<T>): Promise<T> {
  return scopes.run(undefined, work);
}

/** Sends one request of Playwright's client under the signal of the call that it belongs to. */
export async function sendInScope({ method, signal, send }: ServerRequest): Promise<unknown> {
  const scope = scopes.getStore();
  if (!scope) return send(signal);
  for (let attempt = 1; ; attempt++) {
    // A tab that cannot be had back ends the call through its signal, or fails the request as a closed page.
    if (LOOKS.has(method)) await scope.tab.ready().catch(noting('putting the debugger back'));
    const { recoveries } = scope.tab;
    try {
      // The page's events, which this request may set off, belong to no call.
      return await outsideCall(() => send(signal ?? scope.signal));
    } catch (error) {
      if (!LOOKS.has(method) || scope.tab.recoveries === recoveries || attempt === ATTEMPTS) throw error;
    }
  }
}

/** Playwright reports a look-up that lost the debugger as a ref that is gone. Nothing has acted yet, so it may repeat. */
export async function againAfterRecovery<T>(tab: AttachedTab, lookUp: () => Promise<T>): Promise<T> {
  for (;;) {
    const before = tab.recoveries;
    try {
      return await lookUp();
    } catch (error) {
      // This throws once the debugger has been put back too often.
      await tab.ready();
      if (tab.recoveries === before) throw error;
    }
  }
}
