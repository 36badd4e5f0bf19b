import { type Overview, PAGE_PORT, type PageOrder } from '../../../lib/protocol/overview.ts';
import { type Child, patch } from './dom.ts';

/** Times move on, and the guard does not announce a tab's new title. */
const REFRESH_MS = 1000;

let port: chrome.runtime.Port | undefined;
let latest: Overview | undefined;
let draw: () => void = () => undefined;

/** Keeps the page drawn from the guard's latest overview, and sends the guard the orders of its buttons. */
export function showPage(view: (overview: Overview) => Child, onOrder: (order: PageOrder) => void = send): void {
  draw = () => latest && patch(document.body, view(latest));
  send({ do: 'refresh' });
  setInterval(() => document.hidden || send({ do: 'refresh' }), REFRESH_MS);

  document.addEventListener('click', ({ target, isTrusted, detail }) => {
    const order = target instanceof Element && target.closest('[data-order]')?.getAttribute('data-order');
    // The second half of a double click would land on whatever the first had put there.
    if (order && isTrusted && detail < 2) onOrder(JSON.parse(order));
  });
}

/** The browser may have stopped the worker. Connecting again wakes it, so that no press of Stop is lost. */
export function send(order: PageOrder): void {
  port ??= connect();
  port.postMessage(order);
}

export function redraw(): void {
  draw();
}

function connect(): chrome.runtime.Port {
  const made = chrome.runtime.connect({ name: PAGE_PORT });
  made.onMessage.addListener((overview: Overview) => {
    latest = overview;
    draw();
  });
  made.onDisconnect.addListener(() => {
    port = undefined;
  });
  return made;
}
