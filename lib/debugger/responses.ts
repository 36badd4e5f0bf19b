import type { CdpEvent, Protocol } from '../protocol/requests/cdp.ts';
import { Recent } from '../system/recent.ts';

const KEPT = 1000;
const KEPT_CHARACTERS = 1024 * 1024;

export type SeenResponse = Pick<Protocol.Network.Response, 'url' | 'status'>;

/** The responses that a tab has had since its latest action began. An agent asks for one after the action is over. */
export class Responses {
  private readonly seen = new Recent<SeenResponse & { at: number }>({
    entries: KEPT,
    weight: { most: KEPT_CHARACTERS, of: ({ url }) => url.length },
  });
  private callBeganAt = 0;
  private actionBeganAt = 0;
  private acts = 0;

  /** `acts` is the tab's count of what could change it. If that has grown, the call before this one was an action. */
  noteCall(acts: number): void {
    if (acts > this.acts) this.actionBeganAt = this.callBeganAt;
    this.acts = acts;
    this.callBeganAt = performance.now();
  }

  noteEvent({ method, params }: CdpEvent): void {
    if (method === 'Network.responseReceived') this.add(params.response);
    if (method === 'Network.requestWillBeSent' && params.redirectResponse) this.add(params.redirectResponse);
  }

  /** Oldest first. An entry is the same object each time. */
  sinceAction(): SeenResponse[] {
    return this.seen.list().entries.flatMap(({ item }) => (item.at >= this.actionBeganAt ? item : []));
  }

  private add({ url, status }: SeenResponse): void {
    if (!url.startsWith('data:')) this.seen.add({ url, status, at: performance.now() });
  }
}
