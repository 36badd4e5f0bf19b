import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import { type ActivityEntry, type ActivityLog, callerOf, openActivityLog } from '../activity/log.ts';
import type { Place } from '../browsers/browser.ts';
import { displayName } from '../browsers/naming.ts';
import type { Settings } from '../config/settings.ts';
import type { LiveAccess } from '../grants/live-access.ts';
import type { GuardSession } from '../link/guard-session.ts';
import type { Link } from '../link/link.ts';
import { alreadyGone, BridgeError, hasCode, toBridgeError } from '../protocol/errors.ts';
import { lostWhilePaused, pausedByPerson } from '../protocol/refusals.ts';
import type { Decision } from '../protocol/requests/control.ts';
import { approveStart, requireCovered } from './admission.ts';
import { Clock, type TimeLimits } from './clock.ts';
import { settleDecisions } from './decisions.ts';
import { Listing } from './listing.ts';
import { Person } from './person.ts';
import { isStopRequested, removeRecord } from './records.ts';
import { stopGrantOnce } from './stop.ts';

const TICK_MS = 100;
/** Within the minute after which most MCP clients give up on a call. */
const PERSON_MS = 45_000;

const Saved = z.object({ id: z.string().regex(/^\w+$/), startedAt: z.number(), busyAt: z.number().optional() });

export interface ControlOptions extends TimeLimits {
  /** The command that runs the session, for the person and `sessions list`. */
  command?: string;
  /** The longest that one call waits for the person. */
  personTimeoutMs?: number | undefined;
}

/** All that holds for a session of any kind: it is listed and logged, follows its grant, and obeys the person. */
export class SessionControl {
  readonly id = randomBytes(4).toString('hex');
  readonly grant: string | null;
  readonly command: string;
  readonly person: Person;
  readonly listing: Listing;

  private readonly stopping = new AbortController();
  /** Aborted, with the reason, once the session is over. */
  readonly stopped = this.stopping.signal;
  /** Resolves once the last stop has reached the grant. */
  settled: Promise<unknown> = Promise.resolve();

  private readonly clock: Clock;
  private readonly log: ActivityLog;
  private readonly calls = new Set<AbortController>();
  private readonly kept = { approved: false, ranScript: false };
  private guard: GuardSession | undefined;
  private isPaused = false;

  constructor(
    readonly settings: Settings,
    readonly place: Place,
    readonly access: LiveAccess,
    options: ControlOptions,
  ) {
    this.grant = access.current().grant;
    this.command = options.command ?? 'mcp';
    this.clock = new Clock(options);
    this.log = openActivityLog(settings);
    this.person = new Person(options.personTimeoutMs ?? PERSON_MS, (entry) => this.record(entry));
    this.listing = new Listing(this, this.clock.endsAt(access.current().expiresAt));
    this.person.on('needs_human', () => this.publish()).on('human_done', () => this.publish());

    const stopWatching = access.watch(() => this.orStop(this.followAccess()));
    const ticks = setInterval(() => this.tick(), TICK_MS).unref();
    this.stopped.addEventListener('abort', () => {
      stopWatching();
      clearInterval(ticks);
    });
  }

  get ranScript(): boolean {
    return this.kept.ranScript;
  }

  /** Puts a guard session that has just started under control. If it throws, nothing may be done with that session. */
  async join(guard: GuardSession, signal: AbortSignal): Promise<void> {
    const { link } = guard;
    link.closed.addEventListener('abort', () => this.onLinkClosed(link.closed.reason));
    link.on('control.paused', ({ paused }) => this.setPaused(paused));
    link.on('control.decided', ({ decisions }) => this.orStop(this.settle(link, decisions)));

    const { standing, decisions, ownerStop } = await link.request('control.join', {}, { signal });
    this.guard = guard;
    this.clock.startedAt = Math.min(this.clock.startedAt, standing.startedAt);
    this.kept.approved ||= standing.approved;
    this.kept.ranScript ||= standing.ranScript;
    this.setPaused(standing.paused);
    // The grant may have changed while the link was connecting, and the person may have changed it before.
    await this.followAccess(decisions).catch((error) => {
      this.stopUnlessLost(error);
      throw error;
    });
    if (!this.kept.approved) await approveStart(this, ownerStop, { guard, signal });
    this.kept.approved = true;
    this.tellGuard();
    this.record({ event: 'session_started', caller: callerOf(this.settings.env) });
  }

  /** Runs one call. Its signal also aborts on Pause and Stop, and the session is not idle meanwhile. */
  async during<T>(given: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    this.stopped.throwIfAborted();
    if (this.isPaused) throw pausedByPerson();
    const call = new AbortController();
    const forward = () => call.abort(given.reason);
    if (given.aborted) forward();
    given.addEventListener('abort', forward);
    this.calls.add(call);
    try {
      return await work(call.signal);
    } finally {
      given.removeEventListener('abort', forward);
      this.calls.delete(call);
      this.clock.noteBusy();
    }
  }

  /** From now on a page is loaded afresh before it is handed to the person. */
  noteScript(): void {
    if (this.kept.ranScript) return;
    this.kept.ranScript = true;
    this.tellGuard();
  }

  record(entry: Omit<ActivityEntry, 'session' | 'grant' | 'profile'>): void {
    this.log.record({ ...entry, session: this.id, grant: this.grant, profile: this.place.profile.id });
    if (entry.event === 'call' && entry.tool) this.listing.noteAction(entry.tool);
    this.link?.request('control.note', entry).catch(alreadyGone);
  }

  /** What the process that resumes this session must know. */
  save(): z.infer<typeof Saved> {
    const { startedAt, busyAt } = this.clock;
    return { id: this.id, startedAt, busyAt: this.isWithPerson ? undefined : busyAt };
  }

  /** Takes over from an earlier process, or stops if the session was stopped or ran out of time in between. */
  restore(saved: unknown): void {
    const { id, startedAt, busyAt } = Saved.parse(saved);
    Object.assign(this.clock, { startedAt, busyAt });
    const reason = this.reasonToStop(id);
    removeRecord(this.settings, id);
    if (reason) this.stop(reason);
  }

  /** Whoever holds the guard session ends it when `stopped` aborts. */
  stop(reason: BridgeError): void {
    if (this.stopped.aborted) return;
    if (reason.code === 'stopped') this.link?.request('control.stopped', {}).catch(alreadyGone);
    if (this.guard || reason.code !== 'cancelled') {
      this.record({ event: 'session_ended', code: reason.code, detail: reason.message });
    }
    this.stopping.abort(reason);
    for (const call of this.calls) call.abort(reason);
    this.publish();
  }

  private get link(): Link | undefined {
    return this.guard?.link.closed.aborted ? undefined : this.guard?.link;
  }

  /** The idle clock stands still meanwhile. */
  private get isWithPerson(): boolean {
    return this.isPaused || this.person.neededFor !== undefined;
  }

  private tick(): void {
    if (this.isWithPerson || this.calls.size) this.clock.noteBusy();
    const reason = this.reasonToStop(this.id);
    if (reason) this.stop(reason);
    else this.listing.flush();
  }

  private reasonToStop(id: string): BridgeError | undefined {
    if (!isStopRequested(this.settings, id)) return this.clock.overrun();
    const cause = 'The session was stopped with browser-bridge sessions stop.';
    return new BridgeError('stopped', cause, 'Do not retry. Ask the person whether to go on.');
  }

  private onLinkClosed(reason: BridgeError): void {
    if (reason.code === 'stopped') this.settled = stopGrantOnce(this.settings, this.grant).catch(alreadyGone);
    if (reason.code !== 'link_lost') this.stop(reason);
    else if (this.isPaused) this.stop(lostWhilePaused());
  }

  private setPaused(paused: boolean): void {
    this.isPaused = paused;
    if (paused) for (const call of this.calls) call.abort(pausedByPerson());
    this.publish();
  }

  private async followAccess(decisions: Decision[] = []): Promise<void> {
    if (this.link) await this.settle(this.link, decisions);
    const access = requireCovered(this.access.current(), this.place);
    this.listing.update({ endsAt: this.clock.endsAt(access.expiresAt) });
    this.tellGuard();
    if (this.link) await this.guard?.setAccess(access);
  }

  private settle(link: Link, decisions: Decision[]): Promise<void> {
    return settleDecisions(this.settings, link, decisions);
  }

  private tellGuard(): void {
    const { profile, space } = this.place;
    const status = {
      ...{ ...this.kept, command: this.command, startedAt: this.clock.startedAt, endsAt: this.listing.endsAt },
      place: space?.title ?? displayName(profile),
    };
    this.link?.request('control.status', status).catch(alreadyGone);
  }

  private publish(): void {
    const { neededFor } = this.person;
    const { aborted, reason } = this.stopped;
    if (aborted) this.listing.update({ state: 'stopped', reason: toBridgeError(reason).message });
    else if (neededFor !== undefined) this.listing.update({ state: 'needs_human', reason: neededFor });
    else
      this.listing.update({ state: this.isPaused ? 'paused' : this.link ? 'active' : 'not_connected', reason: null });
  }

  private orStop(work: Promise<void>): Promise<void> {
    return work.catch((error) => this.stopUnlessLost(error));
  }

  private stopUnlessLost(error: unknown): void {
    if (!hasCode(error, 'link_lost')) this.stop(toBridgeError(error));
  }
}
