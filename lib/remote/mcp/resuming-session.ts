import { randomBytes, randomUUID } from 'node:crypto';
import { sleep, untilAborted, within } from '../../async/waiting.ts';
import { CALLER_METHODS, RESUME_MS } from '../../protocol/caller.ts';
import { alreadyGone, BridgeError, hasCode, toBridgeError } from '../../protocol/errors.ts';
import { fromWireError, WireError } from '../../protocol/wire.ts';
import type { Host } from '../host.ts';
import { type Leg, startLeg } from './leg.ts';
import { type Id, type Message, notification, type Request } from './messages.ts';

export interface SessionEvents {
  /** A notification or a request from the gateway. */
  onMessage(message: Message): void;
  /** The link has dropped, and whatever the gateway was waiting for is off. */
  onDrop(): void;
  /** The other side ended the session by its own will. */
  onEnd(reason: BridgeError): void;
  onStderr?: ((text: string) => void) | undefined;
}

/** How long a request waits for the link to come back. MCP clients commonly give up at 60 s. */
const PATIENCE_MS = 30_000;
const BACKOFF_MS = { first: 250, longest: 5000 };
/** Requests that set the gateway up, and so are made again on each leg. */
const SET_UP = ['initialize', 'logging/setLevel'];
const PASSING = ['link_lost', 'host_unreachable', 'timed_out'];
/** Revoking a grant removes its key, so a refused key is as final as the rest. */
const FINAL = ['key_refused', 'revoked', 'expired', 'stopped', 'not_permitted'];

/** One MCP session with the gateway, carried by as many legs as it takes. */
export class ResumingSession {
  private readonly secret = randomBytes(32).toString('base64url');
  private readonly closing = new AbortController();
  private readonly replies = new Map<Id, (reply: Message) => void>();
  private readonly setUp = new Map<string, Request>();
  private leg: Leg | undefined;
  private reconnecting: Promise<Leg> | undefined;
  /** Until the first tool call there is nothing in the browser to resume. */
  private hasCalled = false;
  private reconnectUntil = 0;
  private refusal: BridgeError | undefined;

  constructor(
    private readonly host: Host,
    private readonly words: readonly string[],
    private readonly events: SessionEvents,
  ) {}

  async start(): Promise<void> {
    await this.openLeg();
  }

  /** Gives the gateway's reply. After a drop, a tool call fails and says so; anything else is simply asked again. */
  async request(request: Request, signal: AbortSignal): Promise<Message> {
    for (;;) {
      const leg = await this.liveLeg(signal);
      this.hasCalled ||= request.method === 'tools/call';
      try {
        const reply = await untilAborted(this.ask(leg, request), signal);
        if (SET_UP.includes(request.method) && reply.result) this.setUp.set(request.method, request);
        return reply;
      } catch (error) {
        if (!hasCode(error, 'link_lost')) throw error;
        if (request.method === 'tools/call') throw mayHaveRun(this.host);
      } finally {
        this.replies.delete(request.id);
      }
    }
  }

  /** Sends a notification or a reply. Neither would mean anything to a later leg. */
  tell(message: Message): void {
    this.leg?.send(message);
  }

  /** Waits for a dropped link to come back. */
  async liveLeg(signal: AbortSignal): Promise<Leg> {
    if (this.leg) return this.leg;
    if (this.refusal) throw this.refusal;
    return within({ ms: PATIENCE_MS, signal, onTimeout: () => stillDown(this.host) }, () =>
      this.reconnect(PATIENCE_MS),
    );
  }

  async close(): Promise<void> {
    const { leg } = this;
    this.leg = undefined;
    this.refusal ??= new BridgeError('cancelled', 'The session was closed.', 'Start a new session.');
    await leg?.finish();
    this.closing.abort(this.refusal);
  }

  private ask(leg: Leg, request: Request): Promise<Message> {
    return new Promise((resolve, reject) => {
      this.replies.set(request.id, resolve);
      leg.ended.then(reject);
      leg.send(request);
    });
  }

  private async openLeg(): Promise<Leg> {
    const leg = await startLeg(this.host, this.words, {
      ...{ secret: this.secret, resume: this.hasCalled, signal: this.closing.signal, onStderr: this.events.onStderr },
      onMessage: (message) => {
        if (message.method === CALLER_METHODS.ended) this.refusal ??= fromWireError(WireError.parse(message.params));
        else if (message.method || message.id == null) this.events.onMessage(message);
        else this.replies.get(message.id)?.(message);
      },
    });
    leg.ended.then((reason) => this.leg === leg && this.onLegEnd(reason));
    for (const request of this.setUp.values()) {
      const id = randomUUID();
      await this.ask(leg, { ...request, id }).finally(() => this.replies.delete(id));
      if (request.method === 'initialize') leg.send(notification('notifications/initialized'));
    }
    this.leg = leg;
    return leg;
  }

  private onLegEnd(reason: BridgeError): void {
    this.leg = undefined;
    if (reason.code !== 'link_lost') {
      this.refusal = reason;
      this.events.onEnd(reason);
      return;
    }
    this.events.onDrop();
    if (this.refusal) return;
    this.events.onStderr?.(`browser-bridge: ${reason.message} Reconnecting.\n`);
    // If this fails, the next request tries again and reports why.
    this.reconnect(RESUME_MS).catch(alreadyGone);
  }

  /** Keeps trying for at least this long. Later than the guard's five minutes, only a request makes it try. */
  private reconnect(forMs: number): Promise<Leg> {
    this.reconnectUntil = Math.max(this.reconnectUntil, Date.now() + forMs);
    this.reconnecting ??= this.tryWithBackoff().finally(() => {
      this.reconnecting = undefined;
    });
    return this.reconnecting;
  }

  private async tryWithBackoff(): Promise<Leg> {
    for (let ms = BACKOFF_MS.first; ; ms = Math.min(ms * 2, BACKOFF_MS.longest)) {
      await sleep(ms, this.closing.signal);
      try {
        return await this.openLeg();
      } catch (error) {
        if (hasCode(error, ...FINAL)) this.refusal = toBridgeError(error);
        if (!hasCode(error, ...PASSING) || Date.now() > this.reconnectUntil) throw error;
      }
    }
  }
}

function mayHaveRun({ name }: Host): BridgeError {
  return new BridgeError(
    'link_lost',
    `The link to ${name} dropped during this call. It may have run, and has not been repeated.`,
    'The session goes on. Take a snapshot to see the state of the page before you repeat it.',
  );
}

function stillDown({ name }: Host): BridgeError {
  return new BridgeError(
    'link_lost',
    `The link to ${name} is down, and this call has not run.`,
    'Try again in a while: that machine may be asleep. It keeps the tabs of the session for five minutes.',
  );
}
