import { sleep, within } from '../../../lib/async/waiting.ts';
import { alreadyGone, BridgeError, messageOf } from '../../../lib/protocol/errors.ts';
import { keepsItsFrame } from '../../../lib/protocol/refusals.ts';
import { attachDebugger, detachDebugger, isHeldByOtherClient } from '../other-clients.ts';

/** Chromium keeps an extension's debugger off a tab that holds another extension's frame, or one on an unknown scheme. */

const FORBIDDEN_FRAME = /^Cannot (?:access|attach to this target)/;
const ATTEMPTS = 6;
const PAUSE_MS = 20;
const CLEAR_MS = 5000;

/** Attaches the debugger, first taking out such frames if they are in its way. */
export async function attachPastForeignFrames(tabId: number): Promise<void> {
  const attach = async () => {
    // An earlier attachment is still there if such a frame kept it from being taken off.
    await detachDebugger({ tabId }).catch(alreadyGone);
    await attachDebugger({ tabId }, '1.3');
  };
  await attachDebugger({ tabId }, '1.3')
    .catch((error) => (isHeldByOtherClient(tabId) ? Promise.reject(error) : pastForeignFrames(tabId, attach)))
    .catch((error) => Promise.reject(error instanceof BridgeError ? error : cannotAttach(messageOf(error))));
}

/** A frame that arrives just after the debugger does not throw it off, and then even detaching is refused. */
export async function detachPastForeignFrames(tabId: number): Promise<void> {
  await pastForeignFrames(tabId, () => detachDebugger({ tabId })).catch(alreadyGone);
}

export async function clearForeignFrames(tabId: number, unlabelled = false): Promise<void> {
  const onTimeout = () => new BridgeError('tab_unresponsive', 'That tab does not answer.', 'Open a new tab.');
  const injection = { target: { tabId, allFrames: true }, injectImmediately: true, func: clearFrames };
  await within({ ms: CLEAR_MS, onTimeout }, () =>
    chrome.scripting.executeScript({ ...injection, args: [unlabelled] as [boolean] }).catch(alreadyGone),
  );
}

async function pastForeignFrames(tabId: number, act: () => Promise<void>): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await act();
    } catch (error) {
      if (!FORBIDDEN_FRAME.test(messageOf(error)) || attempt === ATTEMPTS) throw error;
    }
    await clearForeignFrames(tabId, attempt > ATTEMPTS / 2);
    await sleep(PAUSE_MS * (attempt - 1));
  }
}

/** Runs in the page. `unlabelled` includes the frames that were sent elsewhere by script, and so name no source. */
function clearFrames(unlabelled: boolean): void {
  const roots: ParentNode[] = [document];
  for (const root of roots) {
    for (const element of root.querySelectorAll('*')) {
      const shadow = element instanceof HTMLElement && chrome.dom.openOrClosedShadowRoot(element);
      if (shadow) roots.push(shadow);
      if (!(element instanceof HTMLIFrameElement)) continue;
      const isUnlabelled =
        !element.src && !element.srcdoc && !element.contentDocument && !element.hasAttribute('sandbox');
      if (element.src.startsWith('chrome-extension:') || (unlabelled && isUnlabelled)) element.remove();
      // This one is the page's own, and its scripts expect the element to stay.
      else if (!/^(?:$|(?:https?|about|data|blob|javascript):)/.test(element.src)) element.src = 'about:blank';
    }
  }
}

function cannotAttach(reason: string): BridgeError {
  if (reason.includes('different extension')) return keepsItsFrame();
  return new BridgeError(
    'tab_busy',
    `The browser would not let the bridge attach to that tab: ${reason}`,
    'Open the page in a new tab. If every tab fails, a browser policy forbids debugging: see chrome://policy.',
  );
}
