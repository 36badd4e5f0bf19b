import { noting } from '../../../lib/async/catching.ts';
import { asEvent, type CdpEvent, type CdpFields } from '../../../lib/protocol/requests/cdp.ts';
import type { Dropped } from '../../../lib/protocol/requests/tabs.ts';
import { ConsoleLimit, hasPassedLimit, hideLimitFrom, reportedCount } from './console-limit.ts';

/**
 * All tabs share one queue into the worker, so a noisy one would keep every session waiting. Three limits prevent that:
 * 1. The page holds its console back (console-limit.ts).
 * 2. Console entries, requests and socket messages beyond an allowance are counted, and not passed on.
 * 3. If the tab fills the queue all the same, the debugger is taken off it until its session next needs it.
 * No other kind of event is dropped by the first two, and after the third the guard and the client look at the tab anew.
 */

type Kind = Exclude<keyof Dropped, 'atLeast'>;

/** What a tab may send at once, and how fast it earns that back. The console's is above the page's own limit. */
const ALLOWANCES: Record<Kind, { most: number; perSecond: number }> = {
  console: { most: 3000, perSecond: 500 },
  requests: { most: 1500, perSecond: 100 },
  messages: { most: 2000, perSecond: 500 },
};
/** A text of this length counts as one more event. */
const CHARACTERS = 2000;
/** In events of one tab. The worker gets through this many in under a second. */
const LONGEST_QUEUE = 4000;
/** For what only a flood sends in bulk, since the queue goes on growing until the debugger is off. */
const FLOOD_WEIGHT = 3;
const MEASURE_EVERY = 200;
const REMEMBERED_REQUESTS = 20_000;
const REPORT_MS = 1000;

const REQUEST_BEGINS = /^Network\.(?:requestWillBeSent(?:ExtraInfo)?|webSocketCreated)$/;
const MESSAGE = /^Network\.(?:webSocketFrame(?:Sent|Received)|eventSourceMessageReceived)$/;

/** Bounds the events of one attachment. */
export class Noise {
  private readonly limit: ConsoleLimit;
  private readonly allowances = new Map<Kind, { left: number; at: number }>();
  /** Whether each recent request is passed on. */
  private readonly requests = new Map<unknown, boolean>();
  private dropped: Dropped | undefined;
  private reportTimer: ReturnType<typeof setTimeout> | undefined;
  private beganAt: number | undefined;
  /** The client pairs each paused request with its other events, and would leave it waiting without them. */
  private isIntercepting = false;
  private queue = { state: 'short' as 'short' | 'measuring' | 'overflowed', events: 0 };

  constructor(
    private readonly tabId: number,
    private readonly onDropped: (dropped: Dropped) => void,
  ) {
    this.limit = new ConsoleLimit(tabId);
  }

  /** Only taking the debugger off the tab helps then. */
  get hasOverflowed(): boolean {
    return this.queue.state === 'overflowed';
  }

  begin(): void {
    this.beganAt = Date.now();
    this.limit.impose();
  }

  /** Reports first, so that the count is there before the call ends. */
  noteCommand(method: string): void {
    this.report();
    if (method === 'Fetch.enable' || method === 'Fetch.disable') this.isIntercepting = method === 'Fetch.enable';
  }

  /** Takes every event, before the guard looks at it. Gives true for a console entry that goes no further. */
  absorbs(method: string, params: CdpFields): boolean {
    const event = asEvent(method, params);
    if (event.method === 'Target.attachedToTarget') {
      this.limit.impose({ sessionId: event.params.sessionId, isWorker: event.params.targetInfo.type === 'worker' });
    }
    const entry = consoleEntryOf(event);
    // A new attachment is told the last thousand entries again.
    const isNew = !entry || entry.timestamp >= (this.beganAt ?? 0);
    const isUnlimited = event.method === 'Runtime.consoleAPICalled' && !hasPassedLimit(event.params);
    if (isNew) this.measureQueue(isUnlimited || this.requests.get(params.requestId) === false ? FLOOD_WEIGHT : 1);
    if (event.method === 'Runtime.consoleAPICalled') {
      const count = reportedCount(event.params);
      if (count && isNew) this.count('console', count);
      if (count !== undefined) return true;
      hideLimitFrom(event.params);
    }
    return entry !== undefined && isNew && !this.take('console', entry.texts);
  }

  /** Takes the events that the guard has looked at and would pass on. A request passes whole or not at all. */
  admits({ method, params }: { method: string; params: CdpFields }): boolean {
    const { requestId, type } = params;
    if (method === 'Network.requestWillBeSent' && type === 'Document') this.noteRequest(requestId, true);
    else if (REQUEST_BEGINS.test(method) && !this.requests.has(requestId)) {
      this.noteRequest(requestId, this.isIntercepting || this.take('requests'));
    }
    if (method.startsWith('Network.') && this.requests.get(requestId) === false) return false;
    return !MESSAGE.test(method) || this.take('messages');
  }

  /** The debugger is about to be taken off, and nothing can be counted without it. */
  noteLostSight(): void {
    this.unreported().atLeast = true;
  }

  end(): void {
    this.report();
    if (this.beganAt !== undefined) this.limit.lift();
  }

  private noteRequest(requestId: unknown, passes: boolean): void {
    this.requests.set(requestId, passes);
    if (this.requests.size > REMEMBERED_REQUESTS) this.requests.delete(this.requests.keys().next().value);
  }

  /** Gives false, and counts one as dropped, if the allowance does not cover it. */
  private take(kind: Kind, texts: unknown[] = []): boolean {
    const { most, perSecond } = ALLOWANCES[kind];
    const now = Date.now();
    const { left, at } = this.allowances.get(kind) ?? { left: most, at: now };
    const available = Math.min(most, left + (Math.max(0, now - at) * perSecond) / 1000);
    const cost = texts.reduce<number>(
      (sum, text) => sum + (typeof text === 'string' ? text.length / CHARACTERS : 0),
      1,
    );
    const isCovered = cost <= available;
    this.allowances.set(kind, { left: isCovered ? available - cost : available, at: now });
    if (!isCovered) this.count(kind, 1);
    return isCovered;
  }

  /** The browser's answer to any question comes after the events that it has queued already. */
  private measureQueue(weight: number): void {
    const { queue } = this;
    queue.events += weight;
    if (queue.state === 'short' && queue.events >= MEASURE_EVERY) {
      this.queue = { state: 'measuring', events: 0 };
      const answered = () => {
        if (this.queue.state === 'measuring') this.queue = { state: 'short', events: 0 };
      };
      void chrome.tabs.get(this.tabId).catch(noting('measuring the queue of events')).then(answered);
    } else if (queue.state === 'measuring' && queue.events > LONGEST_QUEUE) {
      queue.state = 'overflowed';
    }
  }

  private count(kind: Kind, more: number): void {
    this.unreported()[kind] += more;
  }

  private unreported(): Dropped {
    this.reportTimer ??= setTimeout(() => this.report(), REPORT_MS);
    this.dropped ??= { console: 0, requests: 0, messages: 0, atLeast: false };
    return this.dropped;
  }

  private report(): void {
    clearTimeout(this.reportTimer);
    if (this.dropped) this.onDropped(this.dropped);
    this.reportTimer = undefined;
    this.dropped = undefined;
  }
}

function consoleEntryOf({ method, params }: CdpEvent): { timestamp: number; texts: unknown[] } | undefined {
  switch (method) {
    case 'Runtime.consoleAPICalled':
      return { timestamp: params.timestamp, texts: params.args.map(({ value, description }) => value ?? description) };
    case 'Runtime.exceptionThrown':
      return { timestamp: params.timestamp, texts: [params.exceptionDetails.exception?.description] };
    case 'Log.entryAdded':
      return { timestamp: params.entry.timestamp, texts: [params.entry.text] };
    default:
      return undefined;
  }
}
