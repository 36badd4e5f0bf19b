import { OriginMatcher } from '../../../lib/policy/origins.ts';
import { hiddenOriginsOfBuild } from '../browser/build.ts';
import { attachDebugger, detachDebugger } from '../browser/debugger.ts';
import { commitInBackground, ledger, recordOf } from '../tabs/commit.ts';
import { ownerDecided } from './new-tabs.ts';

/** Plain Playwright clients reach a patched build through upstream's worker, which shares `chrome.debugger` with us. */

export function hasOtherClients(): boolean {
  return [...ledger().tabs.values()].some(({ owner }) => owner.kind === 'other_client');
}

/** `started` resolves once the ledger can be read. */
export function restrainOtherClients(started: Promise<unknown>): void {
  Object.assign(chrome.debugger, {
    async attach(target: chrome.debugger.Debuggee, version: string) {
      const { tabId = -1 } = target;
      await started;
      const [hidden] = await Promise.all([hiddenOriginsOfBuild(), ownerDecided(tabId)]);
      const { url = '', pendingUrl = '' } = await chrome.tabs.get(tabId);
      if ([url, pendingUrl].some((address) => new OriginMatcher(hidden).hides(address))) {
        throw new Error('blocked_origin: this tab is hidden from agents.');
      }
      if (isOtherClients(tabId)) return attachDebugger(target, version);
      commitInBackground({ type: 'other_client_attached', tabId });
      if (!isOtherClients(tabId)) throw new Error('tab_busy: an agent of browser-bridge is using this tab.');
      await attachDebugger(target, version).catch((error) => {
        commitInBackground({ type: 'other_client_detached', tabId });
        throw error;
      });
    },

    async detach(target: chrome.debugger.Debuggee) {
      const { tabId = -1 } = target;
      if (!isOtherClients(tabId)) return;
      await detachDebugger(target).finally(() => commitInBackground({ type: 'other_client_detached', tabId }));
    },
  });
}

function isOtherClients(tabId: number): boolean {
  return recordOf(tabId)?.owner.kind === 'other_client';
}
