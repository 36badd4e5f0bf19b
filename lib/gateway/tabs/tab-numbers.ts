import * as z from 'zod';
import { BridgeError } from '../../protocol/errors.ts';
import type { EventOf } from '../../protocol/messages.ts';
import { fromWireError, WireError } from '../../protocol/wire.ts';
import type { KeptState } from '../../sessions/resumption.ts';
import { BoundedMap } from '../../system/bounded-map.ts';

/** Nothing tells a session that a tab which it has only listed has closed. A forgotten one gets a new index. */
const MAX_INDEXES = 5000;

const LOSSES = {
  closed: 'was closed',
  released: 'went back to the person',
  hidden: 'now shows a page that is hidden from agents',
  away: 'was closed or given back to the person while the link was down',
  disconnected: 'was lost with the connection to the browser',
};
type Loss = EventOf<'tab.gone'>['reason'] | 'away' | 'disconnected';

const Saved = z.object({
  indexes: z.array(z.tuple([z.number(), z.number()])),
  nextIndex: z.number(),
  current: z.number().optional(),
  loss: WireError.optional(),
});

/** The agent's numbering of tabs, and which one is current. A tab keeps its index, and no index is used twice. */
export class TabNumbers implements KeptState {
  current: number | undefined;
  private readonly indexes = new BoundedMap<number, number>(MAX_INDEXES);
  private readonly openers = new BoundedMap<number, number>(MAX_INDEXES);
  isUnused = true;
  /** Why there is no current tab, where that was not the agent's own doing. */
  private loss: BridgeError | undefined;

  constructor(private readonly counter = { next: 0 }) {}

  indexOf(tabId: number): number {
    const index = this.indexes.get(tabId) ?? this.counter.next++;
    this.isUnused = false;
    this.indexes.set(tabId, index);
    return index;
  }

  notePopup(tabId: number, openerId: number | undefined): void {
    this.indexOf(tabId);
    if (openerId !== undefined) this.openers.set(tabId, openerId);
  }

  /** What to do once this tab is gone. A popup that closes itself has usually left its result in its opener. */
  wayOnFrom(tabId: number): string {
    const index = this.indexes.get(this.openers.get(tabId) ?? -1);
    if (index === undefined) return 'Select another with browser_tabs, or navigate to open a new one.';
    return `Its opener is tab ${index}. Go back to it with browser_tabs: action "select", index ${index}.`;
  }

  idOf(index: number): number {
    for (const [tabId, each] of this.indexes) if (each === index) return tabId;
    throw new BridgeError('no_tab', `There is no tab ${index}.`, 'List the tabs to see their indexes.');
  }

  select(tabId: number | undefined): void {
    if (tabId !== undefined) this.indexOf(tabId);
    this.current = tabId;
    this.loss = undefined;
  }

  /** An action that was meant for a lost tab must not land in another, so the agent has to choose the next one. */
  throwIfLost(): void {
    if (this.loss) throw this.loss;
  }

  requireCurrent(): number {
    this.throwIfLost();
    if (this.current !== undefined) return this.current;
    throw new BridgeError('no_tab', 'There is no current tab.', 'Give an index, or navigate to open a tab.');
  }

  lose(tabId: number, loss: Loss): void {
    if (tabId === this.current) {
      const cause = `Tab ${this.indexOf(tabId)} ${LOSSES[loss]}.`;
      this.loss = new BridgeError(loss === 'hidden' ? 'blocked_origin' : 'no_tab', cause, this.wayOnFrom(tabId));
      this.current = undefined;
    }
    if (loss === 'closed') this.indexes.delete(tabId);
  }

  /** The browser has given a discarded tab a new id. */
  replace(tabId: number, newTabId: number): void {
    const index = this.indexes.get(tabId);
    if (index === undefined) return;
    this.indexes.delete(tabId);
    this.indexes.set(newTabId, index);
    if (this.current === tabId) this.current = newTabId;
  }

  /** After a new link. A guard that knows nothing of the session may be in a new browser, whose ids name other tabs. */
  reconnect(heldTabIds: readonly number[], isRemembered: boolean): void {
    if (this.current !== undefined && !heldTabIds.includes(this.current)) this.lose(this.current, 'disconnected');
    if (!heldTabIds.length && !isRemembered) this.indexes.clear();
  }

  save(): z.infer<typeof Saved> {
    return {
      indexes: [...this.indexes],
      nextIndex: this.counter.next,
      current: this.current,
      loss: this.loss?.toJSON(),
    };
  }

  restore(saved: unknown, heldTabIds: readonly number[]): void {
    const { indexes, nextIndex, current, loss } = Saved.parse(saved);
    for (const [tabId, index] of indexes) this.indexes.set(tabId, index);
    this.counter.next = Math.max(this.counter.next, nextIndex);
    this.isUnused &&= nextIndex === 0;
    this.current = current;
    this.loss = loss && fromWireError(loss);
    if (current !== undefined && !heldTabIds.includes(current)) this.lose(current, 'away');
  }
}
