import { type ActivityEntry, callerOf } from '../activity/log.ts';
import { oneAtATime } from '../async/waiting.ts';
import type { Place } from '../browsers/browser.ts';
import type { Settings } from '../config/settings.ts';
import { type FileArea, openFileArea } from '../files/area.ts';
import type { LiveAccess } from '../grants/live-access.ts';
import type { GuardSession, GuardSessionOptions } from '../link/guard-session.ts';
import { RefPrefixes } from '../playwright/refs.ts';
import { type BridgeError, hasCode, toBridgeError } from '../protocol/errors.ts';
import { type ControlOptions, SessionControl } from '../sessions/control.ts';
import type { SessionOptions } from './options.ts';
import { Resumption } from './resumption.ts';
import { Connection } from './tabs/connection.ts';
import { Downloads } from './tabs/downloads.ts';
import { TabNumbers } from './tabs/tab-numbers.ts';
import { TabRecovery } from './tabs/tab-recovery.ts';

/** One agent's use of one profile, from the start of `mcp` to its end. It reaches the browser only when a call needs to. */
export class Session {
  /** The person's hold on it: the log, Pause, Stop, time limits and prompts. */
  readonly control: SessionControl;
  readonly id: string;
  readonly grant: string | null;
  readonly files: FileArea;
  /** What the next result must tell the agent. */
  readonly notices: string[] = [];
  readonly resumption = new Resumption();

  /** Aborted, with the reason, once the session is over. Every later call is answered with that reason. */
  readonly stopped: AbortSignal;

  private readonly refPrefixes: RefPrefixes;
  private readonly tabs: TabNumbers;
  private latestGuard: GuardSession | undefined;
  private latest: Connection | undefined;
  private unseenSteps = 0;
  /** A call that was cancelled while it connected must have let go before the next one takes hold. */
  private readonly reaching = oneAtATime();
  private readonly connecting = oneAtATime();
  private refusal: BridgeError | undefined;
  private ending: Promise<void> | undefined;

  constructor(
    readonly settings: Settings,
    readonly place: Place,
    readonly access: LiveAccess,
    readonly options: SessionOptions & ControlOptions,
    /** Sessions of one client share these, so that no tab index or ref means something in two profiles. */
    numbering = { indexes: { next: 0 }, refPrefixes: new RefPrefixes() },
  ) {
    this.refPrefixes = numbering.refPrefixes;
    this.tabs = new TabNumbers(numbering.indexes);
    this.control = new SessionControl(settings, place, access, options);
    ({ id: this.id, grant: this.grant, stopped: this.stopped } = this.control);
    this.files = openFileArea(settings, this.grant);
    this.resumption.keep('tabs', this.tabs);
    this.resumption.keep('refs', this.refPrefixes);
    this.resumption.keep('control', this.control);
    this.stopped.addEventListener('abort', () => {
      this.ending = this.leave(this.guard);
    });
  }

  get connection(): Connection | undefined {
    return this.latest?.guard.link.closed.aborted ? undefined : this.latest;
  }

  /** Tabs may be waiting for it in the browser, also while its link is lost. */
  get hasConnected(): boolean {
    return this.latest !== undefined;
  }

  get guard(): GuardSession | undefined {
    return this.latestGuard?.link.closed.aborted ? undefined : this.latestGuard;
  }

  /** Gives the live guard session, or starts one. For work outside pages, which need not wait for Playwright. */
  async reach(signal: AbortSignal, meanwhile?: GuardSessionOptions['meanwhile']): Promise<GuardSession> {
    return this.reaching(async () => {
      this.latestGuard = this.guard ?? (await this.orLogged(this.openGuard(signal, meanwhile)));
      return this.latestGuard;
    });
  }

  /** Gives the live connection, or makes one. If that fails, the next call tries again. */
  async connect(signal: AbortSignal): Promise<Connection> {
    if (this.connection) return this.connection;
    const { Pages } = await import('../playwright/pages.ts');
    return this.connecting(async () => {
      this.latest =
        this.connection ?? (await this.orLogged(this.openConnection(await this.reach(signal, Pages.preload), signal)));
      return this.latest;
    });
  }

  /** What follows an action. */
  get snapshots(): SessionOptions['snapshots'] {
    return this.unseenSteps ? 'none' : this.options.snapshots;
  }

  /** For a step whose snapshot nobody would read, and which must not become the base of the next difference. */
  async withoutSnapshots<T>(step: () => Promise<T>): Promise<T> {
    this.unseenSteps++;
    try {
      return await step();
    } finally {
      this.unseenSteps--;
    }
  }

  /** The guard's latest refusal of a debugger command, which Playwright reports only as text. */
  takeRefusal(): BridgeError | undefined {
    const { refusal } = this;
    this.refusal = undefined;
    return refusal;
  }

  record(entry: Omit<ActivityEntry, 'session' | 'grant' | 'profile'>): void {
    this.control.record(entry);
  }

  /** Ends the session for good, and leaves nothing in the browser, unless another process is to resume it. */
  async stop(reason: BridgeError): Promise<void> {
    this.control.stop(reason);
    await Promise.all([this.ending, this.control.settled]);
  }

  private orLogged<T>(starting: Promise<T>): Promise<T> {
    return starting.catch((thrown) => {
      const error = toBridgeError(thrown);
      const caller = callerOf(this.settings.env);
      this.record({ event: 'start_failed', caller, code: error.code, detail: error.message });
      throw error;
    });
  }

  private async openGuard(signal: AbortSignal, meanwhile: GuardSessionOptions['meanwhile']): Promise<GuardSession> {
    const { GuardSession } = await import('../link/guard-session.ts');
    const guard = await GuardSession.start(this.settings, this.place, {
      signal,
      id: this.id,
      caller: callerOf(this.settings.env),
      access: this.access.current(),
      fileArea: this.files.root,
      wantsTab: this.options.wantsTab ?? true,
      closeTabs: this.options.closeTabs,
      resumeKey: this.resumption.key,
      onNotice: (notice) => this.notices.push(notice),
      meanwhile,
    });
    try {
      this.resumption.restore(guard.resumed);
      this.stopped.throwIfAborted();
      await this.control.join(guard, signal);
      this.resumption.save(guard.link);
      signal.throwIfAborted();
      return guard;
    } catch (error) {
      await this.leave(guard);
      throw error;
    }
  }

  private async openConnection(guard: GuardSession, signal: AbortSignal): Promise<Connection> {
    try {
      const { Pages } = await import('../playwright/pages.ts');
      const onCommandError = (method: string, error: BridgeError) => this.noteCommandError(method, error);
      const pages = await Pages.open(guard, {
        ...this.options,
        folder: this.files.root,
        refPrefixes: this.refPrefixes,
        onCommandError,
      });
      signal.throwIfAborted();
      const recovery = new TabRecovery(guard.link, pages, this);
      const connection = new Connection(guard, pages, this.tabs, recovery, new Downloads(guard.link, this.files));
      await connection.takeBackTabs(signal);
      return connection;
    } catch (error) {
      await this.leave(guard);
      throw error;
    }
  }

  /** A resumable session stays parked with the guard, unless it has been stopped for another reason than its link. */
  private async leave(guard: GuardSession | undefined): Promise<void> {
    const isOver = this.stopped.aborted && !hasCode(this.stopped.reason, 'link_lost');
    if (this.resumption.key && !isOver) guard?.link.close();
    else await guard?.end();
  }

  private noteCommandError(method: string, error: BridgeError): void {
    if (!hasCode(error, 'not_permitted', 'blocked_origin')) return;
    this.refusal = error;
    this.record({ event: 'refusal', code: error.code, detail: method });
  }
}
