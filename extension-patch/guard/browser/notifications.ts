import { noting } from '../../../lib/async/catching.ts';

/** Best effort: the system may have notifications off, and some browsers lack the API. The badge says the same. */
export function notify(id: string, title: string, message: string): void {
  const iconUrl = chrome.runtime.getURL('bridge/icons/128.png');
  chrome.notifications?.create(id, { type: 'basic', iconUrl, title, message }).catch(noting('notifying the person'));
}

export function clearNotification(id: string): void {
  chrome.notifications?.clear(id).catch(noting('clearing a notification'));
}
