import { callerOf } from '../activity/log.ts';
import { noting } from '../async/catching.ts';
import type { Place } from '../browsers/browser.ts';
import type { Settings } from '../config/settings.ts';
import type { GuardSession, GuardSessionOptions } from '../link/guard-session.ts';
import { type BridgeError, hasCode } from '../protocol/errors.ts';

const FAREWELL_MS = 5000;

type Terms = Pick<GuardSessionOptions, 'fileArea' | 'wantsTab' | 'closeTabs' | 'resumeKey' | 'onNotice'>;
type Attempt = Omit<GuardSessionOptions, keyof Terms | 'caller'>;

/** Makes each of one session's links to the guard, and sees to it that the guard hears of the session's end. */
export class Connector {
  /** The session's side in the browser whose link was lost, while the guard may still be waiting for it. */
  private lost: GuardSession | undefined;

  constructor(
    private readonly settings: Settings,
    private readonly place: Place,
    private readonly terms: Terms,
  ) {}

  async connect(attempt: Attempt): Promise<GuardSession> {
    const { GuardSession } = await import('../link/guard-session.ts');
    const { settings, place, terms } = this;
    try {
      const guard = await GuardSession.start(settings, place, { ...terms, caller: callerOf(settings.env), ...attempt });
      this.lost = undefined;
      return guard;
    } catch (error) {
      if (hasCode(error, 'stopped')) this.lost = undefined;
      throw error;
    }
  }

  noteLost(guard: GuardSession): void {
    this.lost = guard;
  }

  /** Ends the session's side in the browser, which a later link may begin anew. */
  async leave(guard: GuardSession): Promise<void> {
    const wasLost = guard.link.closed.aborted;
    await guard.end();
    if (!wasLost) this.lost = undefined;
  }

  /**
   * Ends the session in the browser. With no link it connects once more if it has to, because a guard whose worker
   * has restarted would keep the session's tabs and rules for an hour.
   */
  async end(id: string, reason: BridgeError, linked: GuardSession | undefined): Promise<void> {
    const signal = AbortSignal.timeout(FAREWELL_MS);
    // With the access that it had, since its grant may be gone by now.
    const access = this.lost?.access;
    const guard = linked ?? (access && (await this.connect({ id, access, signal, onlyIfRunning: true, asItIs: true })));
    if (reason.code === 'stopped') guard?.link.request('control.stopped', {}).catch(noting('reporting the stop'));
    await guard?.end();
  }
}
