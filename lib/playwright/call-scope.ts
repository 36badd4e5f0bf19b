import { AsyncLocalStorage } from 'node:async_hooks';
import type { AttachedTab } from '../debugger/attached-tab.ts';
import { alreadyGone } from '../protocol/errors.ts';

/** Playwright's requests to its own server that only look, and so can be made again. */
const LOOKS = new Set(['ariaSnapshot', 'querySelector', 'resolveSelector', 'screenshot', 'title']);
const ATTEMPTS = 4;

interface Scope {
  signal: AbortSignal;
  tab: AttachedTab;
}

type Send = (owner: object, method: string, params: object, options: { signal?: AbortSignal }) => Promise<unknown>;

const scopes = new AsyncLocalStorage<Scope | undefined>();
const scoped = new WeakSet<object>();

/**
 * Playwright MCP's tools ignore their signal: a cancelled click goes on waiting for its element, and would land during
 * a later call. Whatever `work` asks of Playwright, now or later, ends with this signal.
 */
export function inCallScope<T>(scope: Scope, work: () => Promise<T>): Promise<T> {
  return scopes.run(scope, work);
}

/** Every request of Playwright's client passes through this one method of its connection. */
export function followCallScopes(browserContext: object): void {
  const connection = (browserContext as { _connection: { sendMessageToServer: Send } })._connection;
  if (scoped.has(connection)) return;
  scoped.add(connection);
  const send = connection.sendMessageToServer.bind(connection);
  connection.sendMessageToServer = async (owner, method, params, options) => {
    const scope = scopes.getStore();
    if (!scope || method === 'dispose' || method === '__waitInfo__') return send(owner, method, params, options);
    const signal = options.signal ?? scope.signal;
    for (let attempt = 1; ; attempt++) {
      if (LOOKS.has(method)) await scope.tab.ready().catch(alreadyGone);
      const { recoveries } = scope.tab;
      try {
        // The page's events, which this request may set off, belong to no call.
        return await scopes.run(undefined, () => send(owner, method, params, { ...options, signal }));
      } catch (error) {
        if (!LOOKS.has(method) || scope.tab.recoveries === recoveries || attempt === ATTEMPTS) throw error;
      }
    }
  };
}
