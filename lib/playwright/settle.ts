import type { Frame, Page, Request } from 'playwright-core';
import { sleep } from '../async/waiting.ts';
import type { PageHealth } from '../debugger/page-health.ts';
import { pageScriptCall } from '../system/page-scripts.ts';
import { onNewDocument } from './internals/connection.ts';
import type { McpTab } from './internals/tab.ts';
import { ignoringPageFailure } from './page-failures.ts';

/**
 * After an action Playwright MCP waits a fixed time, then for the requests made in it, then that time again.
 * This keeps the same deadlines, and so sees whatever that would, but leaves as soon as the page has nothing left to do.
 */
const FIXED_MS = 500;
const REQUESTS_MS = 5000;
const LOAD_MS = 10_000;
/** With more frames than this, asking them all costs more than it saves. */
const MAX_FRAMES = 12;
const PAUSE_MS = 5;

const SYMBOL = 'browser-bridge.settle';
/** Of these the whole body counts; of the others, only that the answer has begun. */
const READ_TO_THE_END = ['document', 'stylesheet', 'script', 'xhr', 'fetch'];

const settlers = new WeakMap<Page, Settler>();

/** Runs in every document of an attached tab, ahead of its own scripts. */
export function settleScript(): string {
  return pageScriptCall('settle', 'watchPage', SYMBOL);
}

/** Replaces the tab's fixed wait. */
export function settleAfterActions(tab: McpTab): void {
  const settler = new Settler(tab.page);
  settlers.set(tab.page, settler);
  tab.actWith((action) => tab.untilModal(() => settler.after(action)));
}

/** Whether the page is known to have nothing under way that could change it within `ms`. */
export async function isAtRest(page: Page, ms: number): Promise<boolean> {
  return (await settlers.get(page)?.isAtRest(ms)) ?? false;
}

/**
 * While a tab waits for its server, Chromium holds back every question to the page. This waits for the new page to
 * load, and gives false if the server has not even answered within `ms`.
 */
export async function untilArrived(tab: McpTab, health: PageHealth, ms: number, signal: AbortSignal): Promise<boolean> {
  if (!health.isLoading) return true;
  const deadline = performance.now() + ms;
  while (health.isLoading && !tab.page.isClosed() && !tab.modals().length) {
    if (performance.now() > deadline) return false;
    await sleep(PAUSE_MS, signal);
  }
  // Playwright hears of the new document a turn later.
  await sleep(PAUSE_MS, signal);
  await tab.untilModal(() => tab.page.waitForLoadState('load', { timeout: LOAD_MS }).catch(ignoringPageFailure));
  return true;
}

/** Follows one page's requests, and waits after an action until the page has settled. */
class Settler {
  private readonly inFlight = new Map<Request, { startedAt: number }>();
  /** WebSockets and event streams, on which a request's real answer may arrive. */
  private readonly streams = new Set<unknown>();
  private lastRequestAt = Number.NEGATIVE_INFINITY;
  private lastNavigationAt = Number.NEGATIVE_INFINITY;
  private lastTrafficAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly page: Page) {
    page.on('request', (request) => this.begin(request));
    page.on('response', (response) => {
      if (!READ_TO_THE_END.includes(response.request().resourceType())) this.inFlight.delete(response.request());
    });
    page.on('requestfinished', (request) => this.end(request));
    page.on('requestfailed', (request) => this.end(request));
    page.on('websocket', (socket) => {
      this.streams.add(socket);
      socket.on('close', () => this.streams.delete(socket));
    });
    // Playwright does not report the end of a socket that went with its document.
    onNewDocument(page.mainFrame(), () => this.streams.clear());
  }

  async after(action: () => Promise<void>): Promise<void> {
    const startedAt = performance.now();
    await action();
    const firstDeadline = performance.now() + FIXED_MS;
    const ours = () => [...this.inFlight].flatMap(([request, times]) => (times.startedAt >= startedAt ? request : []));
    const madeRequests = () => this.lastRequestAt >= startedAt;
    const navigated = () => this.lastNavigationAt >= startedAt;

    const isSettled = async (until: number, horizon: number) => {
      const askedAt = performance.now();
      if (ours().length || (madeRequests() && this.streams.size)) return false;
      const busy = await this.anyFrameBusy(askedAt - startedAt, horizon - askedAt, until - askedAt);
      return !busy && this.lastTrafficAt < askedAt;
    };

    const horizon = () => firstDeadline + (madeRequests() && !navigated() ? FIXED_MS : 0);
    const settled = await this.waitFor(firstDeadline, () => isSettled(firstDeadline, horizon()));
    if (navigated()) return this.page.waitForLoadState('load', { timeout: LOAD_MS }).catch(ignoringPageFailure);
    if (settled || !madeRequests()) return;

    const awaited = ours();
    await this.waitFor(firstDeadline + REQUESTS_MS, () => !awaited.some((request) => this.inFlight.has(request)));
    const lastDeadline = performance.now() + FIXED_MS;
    await this.waitFor(lastDeadline, () => isSettled(lastDeadline, lastDeadline));
  }

  async isAtRest(ms: number): Promise<boolean> {
    return !this.inFlight.size && !(await this.anyFrameBusy(ms, ms, FIXED_MS)) && !this.inFlight.size;
  }

  /** Gives false if the deadline came first. */
  private async waitFor(deadline: number, isDone: () => boolean | Promise<boolean>): Promise<boolean> {
    while (performance.now() < deadline && !this.page.isClosed()) {
      if (await isDone()) return true;
      await sleep(PAUSE_MS);
    }
    return false;
  }

  /** A frame that cannot say, because it is hung or between documents, counts as busy. */
  private async anyFrameBusy(pastMs: number, aheadMs: number, patienceMs: number): Promise<boolean> {
    const frames = this.page.frames().filter((frame) => frame.url() && !frame.url().startsWith('chrome-error:'));
    if (frames.length > MAX_FRAMES) return true;
    const question = `window[Symbol.for(${JSON.stringify(SYMBOL)})](${pastMs}, ${aheadMs})`;
    const ask = (frame: Frame) => frame.evaluate(question).catch(ignoringPageFailure);
    const answers = await Promise.race([Promise.all(frames.map(ask)), sleep(patienceMs)]);
    return !answers?.every((answer) => answer === false);
  }

  private begin(request: Request): void {
    const now = performance.now();
    this.inFlight.set(request, { startedAt: now });
    this.lastRequestAt = now;
    this.lastTrafficAt = now;
    if (request.isNavigationRequest()) this.lastNavigationAt = now;
    if (request.resourceType() === 'eventsource') this.streams.add(request);
  }

  private end(request: Request): void {
    this.inFlight.delete(request);
    this.streams.delete(request);
    this.lastTrafficAt = performance.now();
  }
}
