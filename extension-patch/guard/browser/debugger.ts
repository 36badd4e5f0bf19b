/**
 * The guard's own way to the debugger. A patched build shares `chrome.debugger` with the Playwright Extension, for
 * which navigation/other-clients.ts replaces these two calls.
 */

export const attachDebugger = chrome.debugger.attach.bind(chrome.debugger);
export const detachDebugger = chrome.debugger.detach.bind(chrome.debugger);
