import { BridgeError, messageOf, toBridgeError } from '../../lib/protocol/errors.ts';
import { Reload } from '../../lib/protocol/handshake.ts';
import { type ParamsOf, REQUESTS, type RequestName, type ResultOf } from '../../lib/protocol/messages.ts';
import { parseMessage, WireRequest } from '../../lib/protocol/wire.ts';
import { CONTROL_HANDLERS } from './control/handlers.ts';
import { refuseWhilePaused } from './control/pause.ts';
import { attachTab } from './debugger/attach.ts';
import { finishDownload, listDownloads } from './downloads.ts';
import { endSession, setPolicy } from './lifecycle.ts';
import { ORGANIZE_HANDLERS } from './organize/handlers.ts';
import { hasOtherClients } from './other-clients.ts';
import type { Peer } from './peer.ts';
import { keepMemo, parkOrEnd, startOrResume } from './recovery/parking.ts';
import { reattachTab, resetTab } from './recovery/tab-recovery.ts';
import { noSuchTab, type Session, sessions } from './session.ts';
import { adoptTab, closeTab, listTabs, openTab } from './tabs.ts';
import { TERMINAL_HANDLERS } from './terminals.ts';

type SessionRequest = Exclude<RequestName, 'session.start' | 'token.rotated'>;
export type Handlers<Names extends RequestName> = {
  [Name in Names]: (session: Session, params: ParamsOf<Name>) => Promise<ResultOf<Name> | undefined> | Promise<void>;
};

const HANDLERS: Handlers<SessionRequest> = {
  ...CONTROL_HANDLERS,
  ...ORGANIZE_HANDLERS,
  ...TERMINAL_HANDLERS,
  'session.setPolicy': setPolicy,
  'session.keepMemo': (session, { memo }) => keepMemo(session, memo),
  'session.end': (session) => endSession(session),
  'tabs.list': (session, { heldOnly }) => listTabs(session, heldOnly),
  'tabs.open': (session, { spareOnly }) => openTab(session, spareOnly),
  'tabs.adopt': (session, { mark }) => adoptTab(session, mark),
  'tabs.attach': (session, { tabId }) => attachTab(session, tabId),
  'tabs.reattach': (session, { tabId }) => reattachTab(session, tabId),
  'tabs.reset': (session, { tabId }) => resetTab(session, tabId),
  'tabs.close': (session, { tabId }) => closeTab(session, tabId),
  'tabs.work': async (session, { tabId, working }) => session.attachmentOf(tabId).setWorking(working),
  'cdp.send': async (session, command) => session.attachmentOf(command.tabId).send(command),
  'downloads.list': listDownloads,
  'downloads.finish': (session, { id, leave }) => finishDownload(session, id, leave),
};

/** Answers a peer's requests until its socket closes, which ends or parks its session. */
export function serveRequests(peer: Peer): void {
  peer.closed.addEventListener('abort', () => peer.session && void parkOrEnd(peer.session));
  peer.socket.onmessage = async ({ data }) => {
    const request = parseMessage(WireRequest, data);
    if (!request) return parseMessage(Reload, data) ? reloadIfIdle(peer) : peer.socket.close();
    try {
      const result = await handle(peer, request.method, request.params);
      peer.send({ id: request.id, result: result === undefined ? {} : result });
    } catch (error) {
      // A tab can be closed or discarded between any two calls to the browser.
      const isGone = messageOf(error).startsWith('No tab with id');
      peer.send({ id: request.id, error: isGone ? noSuchTab() : toBridgeError(error) });
    }
  };
}

async function handle(peer: Peer, method: string, rawParams: unknown): Promise<unknown> {
  const params = Object.hasOwn(REQUESTS, method)
    ? REQUESTS[method as RequestName].params.safeParse(rawParams)
    : undefined;
  if (!params?.success) {
    const remedy = 'Run browser-bridge doctor --fix to rebuild and reload the extension.';
    throw new BridgeError('extension_outdated', `The loaded extension does not understand ${method}.`, remedy);
  }
  if (method === 'token.rotated') return { token: peer.newToken };
  if (method === 'session.start' && !peer.session) return startOrResume(peer, params.data as ParamsOf<'session.start'>);
  if (method === 'session.end' && !peer.session) return peer.closeConnectTab();

  const handler = HANDLERS[method as SessionRequest] as (session: Session, params: unknown) => Promise<unknown>;
  if (!peer.session || !handler)
    throw new BridgeError('internal', `${method} came out of turn.`, 'Start a new session.');
  peer.session.ended.throwIfAborted();
  refuseWhilePaused(peer.session, method, params.data);
  return handler(peer.session, params.data);
}

/** A reload would cut every session short. The link tells the two outcomes apart by the close code. */
async function reloadIfIdle(peer: Peer): Promise<void> {
  await peer.closeConnectTab();
  if (sessions.size || hasOtherClients()) peer.socket.close(4000, 'sessions are running');
  else chrome.runtime.reload();
}
