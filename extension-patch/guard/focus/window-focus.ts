import { ignoring } from '../../../lib/async/catching.ts';
import { oneAtATime, sleep } from '../../../lib/async/waiting.ts';
import { GONE } from '../browser/tabs.ts';
import { holdOn } from '../tabs/commit.ts';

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

export async function onWindowFocused(windowId: number): Promise<void> {
  await Promise.all([noteFocus({ windowId, since: Date.now() }), undoRaiseByInput(windowId)]);
}

/** For an extension that has just been loaded, and so has heard of none. */
export async function noteFocusedWindow(): Promise<void> {
  const window = await chrome.windows.getLastFocused().catch(ignoring(GONE));
  if (window?.focused && window.id !== undefined) await noteFocus({ windowId: window.id, since: 0 });
}

/**
 * If this window has just pushed in front of the person's, puts theirs back. `isAgents` is true when the window holds
 * only an agent's tabs.
 */
export async function giveWindowFocusBack(windowId: number, isAgents: boolean): Promise<void> {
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
    } else if (isAgents) {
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
  const isAgents = tabs.every(({ id = -1 }) => holdOn(id)?.how === 'own');
  if (tabs.some(({ id = -1, active }) => active && suspects.includes(id)))
    await giveWindowFocusBack(windowId, isAgents);
}

/** Kept in session storage, like the active tabs. */
function noteFocus(focus: Focus): Promise<void> {
  return inOrder(async () => chrome.storage.session.set({ [KEY]: [focus, ...(await history())].slice(0, REMEMBERED) }));
}

async function history(): Promise<Focus[]> {
  return ((await chrome.storage.session.get(KEY))[KEY] as Focus[] | undefined) ?? [];
}
