import { alreadyGone } from '../../../lib/protocol/errors.ts';
import { makeNonce } from '../../../lib/protocol/handshake.ts';
import { sendToTab } from './commands.ts';

/** "Leave site?" brings its tab to the front and blocks the whole window, so a session's own tabs do not ask it. */

/** The name of the event that switches the listener, which no page can guess. */
const SWITCH = makeNonce();

/** A window's listeners run in the order that they came, so this one has to be there before the page's scripts. */
export function prepareToSilence(tabId: number): void {
  const source = `(${listenFirst})(${JSON.stringify(SWITCH)})`;
  const script = { source, worldName: 'browser-bridge', runImmediately: true };
  sendToTab({ tabId }, 'Page.addScriptToEvaluateOnNewDocument', script).catch(alreadyGone);
}

/** For the documents that the tab shows now. It works without the debugger too. */
export function silenceLeavePrompt(tabId: number, silent: boolean): void {
  chrome.scripting
    .executeScript({
      target: { tabId, allFrames: true },
      injectImmediately: true,
      func: (name: string, detail: boolean) => void dispatchEvent(new CustomEvent(name, { detail })),
      args: [SWITCH, silent],
    })
    .catch(alreadyGone);
}

/** Runs in the page, in an isolated world. */
function listenFirst(switchName: string): void {
  let silent = false;
  addEventListener(switchName, (event) => {
    silent = (event as CustomEvent<boolean>).detail;
  });
  addEventListener('beforeunload', (event) => silent && event.stopImmediatePropagation(), true);
}
