import type { Link } from '../../link/link.ts';
import { type BridgeError, hasCode } from '../../protocol/errors.ts';
import { isRefusal } from '../../protocol/refusals.ts';
import type { Session } from '../../sessions/session.ts';
import type { Notices } from '../notices.ts';

const BLOCKED = 'blocked_origin: since the last call, a tab was kept from a hidden page.';

export interface Refused {
  /** The latest refusal of a debugger command, which Playwright reports only as text. */
  command: BridgeError | undefined;
  /** Whether the tab was kept from a hidden page. */
  page: boolean;
}

/** Hears what the guard refuses. That belongs to the work under way in the tab, and is otherwise a notice. */
export class Refusals {
  private readonly underWay = new Map<Refused, number>();

  constructor(
    link: Link,
    private readonly session: Session,
    private readonly notices: Notices,
  ) {
    link.on('tab.blocked', ({ tabId }) => {
      const [refused] = [...this.underWay].findLast(([, each]) => each === tabId) ?? [];
      if (refused) refused.page = true;
      else notices.pushOnce(BLOCKED);
    });
  }

  /** Does work in a tab, and gives what was refused meanwhile beside its result. */
  async during<T>(tabId: number, work: () => Promise<T>): Promise<{ result: T; refused: Refused }> {
    const refused: Refused = { command: undefined, page: false };
    this.underWay.set(refused, tabId);
    try {
      return { result: await work(), refused };
    } catch (error) {
      if (refused.page) this.notices.pushOnce(BLOCKED);
      throw error;
    } finally {
      this.underWay.delete(refused);
    }
  }

  onCommandError(method: string, error: BridgeError): void {
    // Pause and Stop end the whole call, which is logged once.
    if (!isRefusal(error) || hasCode(error, 'paused') || this.session.stopped.aborted) return;
    for (const refused of this.underWay.keys()) refused.command = error;
    this.session.recordCall({ detail: method }, error);
  }
}
