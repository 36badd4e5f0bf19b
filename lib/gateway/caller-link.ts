import type { JSONRPCMessage } from '@modelcontextprotocol/server';
import * as z from 'zod';
import { within } from '../async/waiting.ts';
import { findGrant } from '../grants/store.ts';
import { CALLER_METHODS, SILENCE_MS } from '../protocol/caller.ts';
import { BridgeError, hasCode, toBridgeError } from '../protocol/errors.ts';
import type { ProfileSessions } from './profile-sessions.ts';
import type { Session } from './session.ts';
import type { StdioTransport } from './stdio.ts';

const RESUMING_MS = 20_000;

const Hello = z.object({ secret: z.string().min(32), resume: z.boolean() });

/**
 * Answers a `--host` caller, whose session is resumable. Rejects with `link_lost` when that caller goes without a
 * goodbye, by then having parked the session. For any other client it does nothing and never settles.
 */
export function followCaller(sessions: ProfileSessions, transport: StdioTransport): Promise<never> {
  return new Promise((_, reject) => {
    let isPresent = false;
    let wasGreeted = false;
    const tell = (method: string, params = {}) => void transport.send({ jsonrpc: '2.0', method, params });
    const drop = () => {
      if (!isPresent) return;
      isPresent = false;
      const reason = new BridgeError(
        'link_lost',
        'The link to the caller dropped.',
        'The caller reconnects by itself.',
      );
      reject(reason);
      const parking = sessions.all.filter((session) => session.guard && !session.stopped.aborted);
      for (const session of parking) session.resumption.save(session.guard?.link);
      void sessions.stop(reason);
      for (const session of parking) session.control.listing.outliveProcess();
    };

    function greet({ secret, resume }: z.infer<typeof Hello>): void {
      isPresent = true;
      wasGreeted = true;
      // Which profile the agent had switched to is not known here, and its next call must not land in another.
      if (resume && sessions.options.capabilities.includes('profiles')) sessions.current = undefined;
      sessions.setUpEach(({ resumption, grant }) => {
        resumption.enable(secret, grant ? findGrant(sessions.settings, grant)?.id : undefined);
      });
      sessions.stopped.addEventListener(
        'abort',
        () => isPresent && tell(CALLER_METHODS.ended, toBridgeError(sessions.stopped.reason).toJSON()),
      );
      onDrop(drop);
      const { current } = sessions;
      (resume && current ? takeOver(current) : Promise.resolve()).then(() => tell(CALLER_METHODS.ready));
    }

    transport.intercept = (message: JSONRPCMessage) => {
      if (!('method' in message) || 'id' in message) return false;
      const hello = message.method === CALLER_METHODS.hello && Hello.safeParse(message.params).data;
      if (hello && !wasGreeted) greet(hello);
      if (message.method === CALLER_METHODS.goodbye) isPresent = false;
      return Object.values<string>(CALLER_METHODS).includes(message.method);
    };
  });
}

/** Ahead of the listeners that would take these for the end of the session. */
function onDrop(drop: () => void): void {
  const silence = setTimeout(drop, SILENCE_MS);
  process.stdin.on('data', () => silence.refresh());
  process.stdin.prependListener('end', drop);
  for (const stream of [process.stdin, process.stdout, process.stderr]) stream.prependListener('error', drop);
  process.prependListener('SIGHUP', drop);
}

/** At once, not at the next call: the guard waits only five minutes, and the old process may still hold the tabs. */
async function takeOver(session: Session): Promise<void> {
  session.notices.push('The link dropped and is back. Element refs from before are void: take a new snapshot.');
  const { profile } = session.place;
  const onTimeout = () => new BridgeError('timed_out', 'The browser did not answer.', 'Try again.');
  try {
    if (!(await profile.browser.isRunning(profile))) return;
    await within({ ms: RESUMING_MS, signal: session.stopped, onTimeout }, (signal) => session.connect(signal));
  } catch (error) {
    // After any other failure the next call tries again, and reports it.
    if (hasCode(error, 'stopped', 'expired', 'revoked')) await session.stop(toBridgeError(error));
  }
}
