import { noting } from '../../../lib/async/catching.ts';
import { sleep } from '../../../lib/async/waiting.ts';
import { GUARD_WORLD } from '../../../lib/policy/cdp-events.ts';
import { makeNonce } from '../../../lib/protocol/handshake.ts';
import { command } from './commands.ts';

/** "Leave site?" brings its tab to the front and blocks the whole window, so a session's own tabs do not ask it. */

/** The name of the event that switches the listener, which no page can guess. */
const SWITCH = makeNonce();
/** A page that is hung is not waited for. */
const ANNOUNCE_MS = 300;

/** A window's listeners run in the order that they came, so this one has to be there before the page's scripts. */
export function prepareToSilence(tabId: number): void {
  const source = `(${listenFirst})(${JSON.stringify(SWITCH)})`;
  const script = { source, worldName: GUARD_WORLD, runImmediately: true };
  command({ tabId }, 'Page.addScriptToEvaluateOnNewDocument', script).catch(noting('preparing to silence a page'));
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
    .catch(noting('switching the leave prompt of a page'));
}

/** For a tab that the debugger closes, which would not tell the page at all. */
export async function announceLeaving(tabId: number): Promise<void> {
  const func = () => void dispatchEvent(new Event('beforeunload', { cancelable: true }));
  const telling = chrome.scripting.executeScript({ target: { tabId, allFrames: true }, injectImmediately: true, func });
  await Promise.race([telling.catch(noting('telling a page that it closes')), sleep(ANNOUNCE_MS)]);
}

/** Runs in the page, in an isolated world. */
function listenFirst(switchName: string): void {
  let silent = false;
  addEventListener(switchName, (event) => {
    silent = (event as CustomEvent<boolean>).detail;
  });
  const onLeaving = (event: Event) => {
    if (!silent || !event.isTrusted) return;
    event.stopImmediatePropagation();
    // The page's listeners may save a draft. They hear a copy, which cannot hold the page back.
    const copy = document.createEvent('BeforeUnloadEvent');
    copy.initEvent('beforeunload', false, true);
    dispatchEvent(copy);
  };
  addEventListener('beforeunload', onLeaving, true);
}
