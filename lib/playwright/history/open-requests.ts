import type { CdpEvent } from '../../protocol/requests/cdp.ts';

/** For a whole session. */
export const MOST_OPEN_REQUESTS = 2000;

type Ending = CdpEvent<'Network.loadingFailed'> & { sessionId: string };

/**
 * Playwright keeps a request until it hears of its end, and of some it never does: the page leaves the body unread,
 * a worker is stopped, or the guard drops the event in a flood. This ends the oldest of them for it.
 */
export class OpenRequests {
  private readonly open = new Map<string, Ending>();

  /** Gives an event for Playwright once too many requests are open. */
  note({ method, params }: CdpEvent, sessionId: string): Ending | undefined {
    if (method === 'Network.loadingFinished' || method === 'Network.loadingFailed') this.open.delete(params.requestId);
    // A document's request ends with its frame, and to fail it would fail the navigation.
    if (method !== 'Network.requestWillBeSent' || params.type === 'Document') return undefined;
    const { requestId, timestamp, type = 'Other' } = params;
    const errorText = 'Outcome unknown: too many requests were open to follow them all';
    this.open.set(requestId, {
      sessionId,
      method: 'Network.loadingFailed',
      params: { requestId, timestamp, type, errorText },
    });
    if (this.open.size <= MOST_OPEN_REQUESTS) return undefined;
    const [oldest] = this.open.values();
    if (oldest) this.open.delete(oldest.params.requestId);
    return oldest;
  }
}
