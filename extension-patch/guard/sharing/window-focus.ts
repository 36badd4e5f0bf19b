import { oneAtATime, sleep } from '../../../lib/async/waiting.ts';
import { alreadyGone } from '../../../lib/protocol/errors.ts';
import { holderOf } from '../session.ts';

const KEY = 'focusedWindows';
const REMEMBERED = 8;
/** From a window being raised to the guard hearing why, with a worker to start in between. */
const LAG_MS = 1500;
/** The window manager gives a new window the focus a moment after the browser has made it. */
const LOOKS_MS = [0, 20, 40, 80, 160, 320];
/** On Linux, no window has the focus for a moment between any two that do. */
const BLINK_MS = 200;
/** From an input event to the window that it raised having the focus. */
const RAISE_MS = 500;

interface Focus {
  windowId: number;
  since: number;
}

const inOrder = oneAtATime();
/** When each tab last got an agent's input. */
const inputs = new Map<number, number>();

/** Kept in session storage, like the active tabs. */
export function trackFocusedWindows(): void {
  const note = (windowId: number, since: number) =>
    inOrder(async () =>
      chrome.storage.session.set({ [KEY]: [{ windowId, since }, ...(await history())].slice(0, REMEMBERED) }),
    );
  chrome.windows.onFocusChanged.addListener((windowId) => {
    void note(windowId, Date.now());
    undoRaiseByInput(windowId).catch(alreadyGone);
  });
  chrome.runtime.onInstalled.addListener(async () => {
    const window = await chrome.windows.getLastFocused().catch(alreadyGone);
    if (window?.focused && window.id !== undefined) await note(window.id, 0);
  });
}

/** If this window has just pushed in front of the person's, puts theirs back. `isSessions` if it holds none of their tabs. */
export async function giveWindowFocusBack(windowId: number, isSessions: boolean): Promise<void> {
  const intrudedAt = Date.now() - LAG_MS;
  for (const ms of LOOKS_MS) {
    await sleep(ms);
    const [latest, ...earlier] = await inOrder(history);
    if (latest?.windowId !== windowId) continue;
    if (latest.since < intrudedAt) return;
    const previous = earlier.find(
      (each) => each.windowId !== chrome.windows.WINDOW_ID_NONE || latest.since - each.since > BLINK_MS,
    );
    if (previous?.windowId === windowId) return;
    if (previous && previous.windowId !== chrome.windows.WINDOW_ID_NONE) {
      await chrome.windows.update(previous.windowId, { focused: true });
    } else if (isSessions) {
      // The person was in another program, which an extension cannot raise. The window manager can.
      await chrome.windows.update(windowId, { state: 'minimized' });
    }
    return;
  }
}

/** The browser raises a window whose front tab gets input, such as a popup window or a borrowed tab. */
export function noteInput(tabId: number): void {
  for (const [id, at] of inputs) if (Date.now() - at > RAISE_MS) inputs.delete(id);
  inputs.set(tabId, Date.now());
}

async function undoRaiseByInput(windowId: number): Promise<void> {
  const suspects = [...inputs].filter(([, at]) => Date.now() - at < RAISE_MS).map(([tabId]) => tabId);
  if (!suspects.length || windowId === chrome.windows.WINDOW_ID_NONE) return;
  const tabs = await chrome.tabs.query({ windowId });
  const isSessions = tabs.every(({ id = -1 }) => holderOf(id)?.tabs.get(id)?.held === 'own');
  if (tabs.some(({ id = -1, active }) => active && suspects.includes(id)))
    await giveWindowFocusBack(windowId, isSessions);
}

async function history(): Promise<Focus[]> {
  return ((await chrome.storage.session.get(KEY))[KEY] as Focus[] | undefined) ?? [];
}
