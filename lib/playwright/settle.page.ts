// Runs in the page's own world, because only there can its timers be seen. docs/performance.md says what a page can notice.

/** Long enough for a frame, a message or a resolved promise to have had its effect. */
const QUIET_MS = 20;
/** A database answers by itself, with nothing to watch in between. */
const DATABASE_MS = 150;
const MAX_TIMERS = 500;

type Target = Record<string, unknown>;

// A page may replace any global, even before this runs. What a function inherits is taken from one of our own.
const { ceil, max } = Math;
const invoke = after.call.bind(after.apply as (...values: unknown[]) => unknown);

/** Then the page never counts as settled, and is given the whole wait. */
let hasMissedWork = false;

/** Leaves a function on the window that says whether the page has more to do. */
export function watchPage(symbolName: string): void {
  const key = Symbol.for(symbolName);
  if (key in window) return;
  const now = performance.now.bind(performance);
  const wait = setTimeout.bind(window);
  const nextFrame = requestAnimationFrame.bind(window);

  const timers = new Map<unknown, { due: number; every?: number }>();
  let awaitedFrames = 0;
  let busyUntil = 0;
  /** When the page last asked something whose answer could come at any time. */
  let askedAt = Number.NEGATIVE_INFINITY;
  let departure: { at: number; event: Event } | undefined;

  const busyFor = (ms: number) => {
    busyUntil = max(busyUntil, now() + ms);
  };
  const asked = () => {
    askedAt = now();
  };

  after(window, 'setTimeout', ([, delay], id) => {
    if (timers.size > MAX_TIMERS)
      for (const [old, { due, every }] of timers) if (!every && due < now()) timers.delete(old);
    timers.set(id, { due: now() + millisecondsIn(delay) });
  });
  after(window, 'setInterval', ([, delay], id) => timers.set(id, { due: now(), every: millisecondsIn(delay) || 1 }));
  for (const name of ['clearTimeout', 'clearInterval']) after(window, name, ([id]) => timers.delete(id));
  after(window, 'requestAnimationFrame', () => {
    awaitedFrames++;
    nextFrame(() => awaitedFrames--);
  });
  after(window, 'requestIdleCallback', () => busyFor(3 * QUIET_MS));
  after(window.scheduler, 'postTask', ([, options]) => busyFor(millisecondsIn((options as Target | undefined)?.delay)));
  after(MessagePort.prototype, 'postMessage', () => busyFor(0));
  after(IDBDatabase.prototype, 'transaction', () => busyFor(DATABASE_MS));
  after(IDBFactory.prototype, 'open', () => busyFor(DATABASE_MS));
  after(Worker.prototype, 'postMessage', asked);
  after(WebSocket.prototype, 'send', asked);
  after(window, 'open', asked);
  // A link or a form can lead to a popup, a download or a refusal, and none of those shows in this page.
  const depart = (event: Event) => {
    const isLink = event.composedPath().some((node) => node instanceof HTMLAnchorElement && node.href);
    if (event.type !== 'click' || isLink) departure = { at: now(), event };
  };
  for (const type of ['click', 'submit']) addEventListener(type, depart, { capture: true, passive: true });
  window.navigation?.addEventListener('navigate', (event) => event.destination.sameDocument || asked());

  /** Whether anything that began in the last `pastMs`, or earlier, may still change the page within `aheadMs`. */
  async function isBusy(pastMs: number, aheadMs: number): Promise<boolean> {
    const start = now();
    const [since, horizon] = [start - pastMs, start + aheadMs];
    let changed = false;
    const observer = new MutationObserver(() => {
      changed = true;
    });
    observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
    await new Promise((resolve) => wait(resolve, QUIET_MS));
    observer.disconnect();

    const isDeparting = departure !== undefined && departure.at > since && !departure.event.defaultPrevented;
    const timerIsDue = [...timers.values()].some(({ due, every }) => {
      const next = every ? due + max(1, ceil((start - due) / every)) * every : due;
      return next >= start && next <= horizon;
    });
    const animationEnds = document.getAnimations().some((animation) => {
      const left = Number(animation.effect?.getComputedTiming().endTime) - Number(animation.currentTime);
      return animation.playState === 'running' && now() + left <= horizon;
    });
    const isWorking = changed || awaitedFrames > 0 || busyUntil >= start || document.readyState !== 'complete';
    return hasMissedWork || isWorking || askedAt > since || isDeparting || timerIsDue || animationEnds;
  }
  Object.defineProperty(window, key, { value: isBusy });
}

/** A proxy keeps the function's name, length and native look, and the page's callbacks stay unwrapped. */
function after(owner: object | undefined, name: string, note: (args: unknown[], result: unknown) => unknown): void {
  const real = (owner as Target | undefined)?.[name];
  if (typeof real !== 'function') return;
  const wrapper = new Proxy(real, {
    apply(target, self, args) {
      const result = invoke(target, self, args);
      try {
        note(args, result);
      } catch {
        // The page has replaced something that the note needs. Its own call must not fail for that.
        hasMissedWork = true;
      }
      return result;
    },
  });
  if (typeof wrapper === 'function') (owner as Target)[name] = wrapper;
  else hasMissedWork = true;
}

function millisecondsIn(value: unknown): number {
  return typeof value === 'number' || typeof value === 'string' ? max(0, +value || 0) : 0;
}
