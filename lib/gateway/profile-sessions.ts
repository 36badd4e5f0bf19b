import type { Place } from '../browsers/browser.ts';
import { type BridgeError, hasCode } from '../protocol/errors.ts';
import type { Session, SessionOptions } from '../sessions/session.ts';
import type { ToolOptions } from './options.ts';
import { newNumbering, ToolContext } from './tool-context.ts';

/** What all the sessions of one client have in common. */
export interface ClientOptions {
  session: Omit<SessionOptions, 'place'>;
  tools: ToolOptions;
}

/** What one MCP client drives: a session in each profile that it has chosen, which is usually just one. */
export class ProfileSessions {
  /** The one that calls go to. */
  current: ToolContext | undefined;
  private readonly stopping = new AbortController();
  /** Aborted, with the reason, once they are all over. */
  readonly stopped = this.stopping.signal;

  private readonly byProfile = new Map<string, ToolContext>();
  private readonly startedAt = Date.now();
  private readonly numbering = newNumbering();
  private resumeSecret: string | undefined;

  constructor(
    readonly options: ClientOptions,
    private readonly onOpen: (session: Session) => void,
  ) {}

  get all(): Session[] {
    return [...this.byProfile.values()].map(({ session }) => session);
  }

  /** For the sessions that are opened from now on. */
  makeResumable(secret: string): void {
    this.resumeSecret = secret;
  }

  /** The others keep their tabs for when the client comes back. */
  choose(place: Place): ToolContext {
    this.stopped.throwIfAborted();
    this.current = this.byProfile.get(place.profile.id) ?? this.open(place);
    return this.current;
  }

  async stop(reason: BridgeError): Promise<void> {
    this.stopping.abort(reason);
    await Promise.all(this.all.map((session) => session.stop(this.stopped.reason)));
  }

  park(reason: BridgeError): void {
    this.stopping.abort(reason);
    for (const session of this.all) session.park(reason);
  }

  private open(place: Place): ToolContext {
    const { startedAt, resumeSecret, options } = this;
    const context = new ToolContext(
      { ...options.session, place, startedAt, resumeSecret },
      options.tools,
      this.numbering,
    );
    const { session } = context;
    this.byProfile.set(place.profile.id, context);
    session.stopped.addEventListener('abort', () => {
      if (this.stopped.aborted) return;
      const { reason } = session.stopped;
      // Stop in any profile is meant for the agent. One that has only idled out in the background is just let go.
      if (context === this.current || hasCode(reason, 'stopped')) void this.stop(reason);
      else this.byProfile.delete(place.profile.id);
    });
    this.onOpen(session);
    return context;
  }
}
