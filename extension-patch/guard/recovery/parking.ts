import * as z from 'zod';
import { oneAtATime } from '../../../lib/async/waiting.ts';
import { RESUME_MS } from '../../../lib/protocol/caller.ts';
import { BridgeError, toBridgeError } from '../../../lib/protocol/errors.ts';
import type { Resumed, SessionStart } from '../../../lib/protocol/requests/session.ts';
import { fromWireError, WireError } from '../../../lib/protocol/wire.ts';
import { endSession, setPolicy, startSession } from '../lifecycle.ts';
import type { Peer } from '../peer.ts';
import { type Session, sessions } from '../session.ts';

/** A resumable session outlives its link: parked, it keeps its tabs and rules, with the debugger off. */

/** With no socket open, only a call to an extension API keeps the worker, and so the session, alive. */
const KEEPALIVE_MS = 20_000;
const ENDINGS_KEPT = 64;

/** How a resumable session ended. One that only lapsed has no refusal, and may go on without its tabs. */
const Endings = z.array(z.object({ key: z.string(), memo: z.string(), refusal: WireError.optional() }));
type Ending = z.infer<typeof Endings>[number];

const memos = new WeakMap<Session, string>();
const unparkers = new WeakMap<Session, () => void>();
const lapsed = new WeakSet<Session>();
const inOrder = oneAtATime();

/** Continues the session that has this resume key, if there is one, and otherwise starts a new one. */
export async function startOrResume(peer: Peer, info: SessionStart): Promise<{ resumed?: Resumed }> {
  const key = info.resumeKey;
  if (!key) return startSession(peer, info).then(() => ({}));
  const living = [...sessions].find((session) => session.info.resumeKey === key && !session.ended.aborted);
  if (living) return { resumed: await resume(living, peer, info) };

  const ending = (await inOrder(readEndings)).findLast((each) => each.key === key);
  if (ending?.refusal) throw fromWireError(ending.refusal);
  await startSession(peer, info);
  const { session } = peer;
  if (session && ending) memos.set(session, ending.memo);
  session?.ended.addEventListener('abort', () => void noteEnding(session, key));
  return ending ? { resumed: { memo: ending.memo, tabIds: [] } } : {};
}

export async function keepMemo(session: Session, memo: string): Promise<void> {
  memos.set(session, memo);
}

/** For a session whose link has closed without ending it. */
export async function parkOrEnd(session: Session): Promise<void> {
  if (!session.info.resumeKey || session.ended.aborted) return endSession(session);
  const keepalive = setInterval(() => {
    void chrome.runtime.getPlatformInfo();
    // An attachment that was under way as the link dropped has finished by now.
    void detachAll(session);
  }, KEEPALIVE_MS);
  const lapse = setTimeout(() => {
    lapsed.add(session);
    void endSession(session);
  }, RESUME_MS);
  unparkers.set(session, () => {
    clearInterval(keepalive);
    clearTimeout(lapse);
  });
  await detachAll(session);
}

async function resume(session: Session, peer: Peer, info: SessionStart): Promise<Resumed> {
  const former = session.peer;
  former.session = undefined;
  // Not link_lost, on which the old process would connect again.
  const evicted = new BridgeError('cancelled', 'The session was resumed over a new link.', 'Use that link.');
  former.emit('session.ended', evicted.toJSON());
  former.socket.close();
  unparkers.get(session)?.();

  session.peer = peer;
  peer.session = session;
  Object.assign(session.info, info);
  await Promise.all([detachAll(session), peer.closeConnectTab()]);
  await setPolicy(session, info.policy);
  return { memo: memos.get(session) ?? '', tabIds: [...session.tabs.keys()] };
}

async function detachAll(session: Session): Promise<void> {
  await Promise.all([...session.tabs.values()].map(({ attachment }) => attachment?.detach()));
}

/** Stored, because the worker stops soon after its last session, and a stopped session must stay stopped. */
function noteEnding(session: Session, key: string): Promise<void> {
  unparkers.get(session)?.();
  const reason = toBridgeError(session.ended.reason);
  const final = reason.code === 'link_lost' ? new BridgeError('stopped', reason.message, reason.remedy) : reason;
  const ending: Ending = {
    key,
    memo: memos.get(session) ?? '',
    ...(!lapsed.has(session) && { refusal: final.toJSON() }),
  };
  return inOrder(async () => {
    await chrome.storage.session.set({ endings: [...(await readEndings()), ending].slice(-ENDINGS_KEPT) });
  });
}

async function readEndings(): Promise<Ending[]> {
  return Endings.catch([]).parse((await chrome.storage.session.get('endings')).endings);
}
