import { oneAtATime } from '../../lib/async/waiting.ts';
import { OriginMatcher } from '../../lib/policy/origins.ts';
import { alreadyGone, BridgeError } from '../../lib/protocol/errors.ts';
import { LIMITS } from '../../lib/protocol/limits.ts';
import type { SessionPolicy, SessionStart } from '../../lib/protocol/requests/session.ts';
import { standingOf } from './control/standing.ts';
import { showsHiddenOrigin } from './debugger/attach.ts';
import { writeRules } from './origins/blocking.ts';
import { startWatching, stopWatching } from './origins/watch.ts';
import { detachDebugger } from './other-clients.ts';
import type { Peer } from './peer.ts';
import { takeBackTabs } from './recovery/orphans.ts';
import { Session, sessions } from './session.ts';
import { closeQuietly } from './sharing/close-quietly.ts';
import { keepGrouped } from './sharing/session-groups.ts';
import { releaseTab } from './tabs.ts';

const inOrder = oneAtATime();

// Rules and attachments outlive a worker that was stopped or reloaded, and its sessions do not.
void inOrder(async () => {
  await writeRules();
  const attached = (await chrome.debugger.getTargets()).filter((target) => target.attached && target.tabId);
  await Promise.all(attached.map(({ tabId }) => detachDebugger({ tabId }).catch(alreadyGone)));
});

export async function startSession(peer: Peer, info: SessionStart): Promise<void> {
  if (sessions.size >= LIMITS.sessionsPerProfile) {
    throw new BridgeError(
      'limit_exceeded',
      `This profile is at its limit of ${LIMITS.sessionsPerProfile} sessions.`,
      'End one first; browser-bridge sessions list shows them.',
    );
  }
  const session = new Session(peer, info);
  peer.session = session;
  sessions.add(session);
  standingOf(session);
  keepGrouped(session);
  await takeBackTabs(session);
  if (info.wantsTab && !session.tabs.size) session.spareTabId = peer.takeConnectTab();
  if (session.spareTabId !== undefined)
    session.tabs.set(session.spareTabId, { held: 'own', shared: false, fresh: true });
  try {
    await inOrder(async () => {
      await startWatching();
      await writeRules();
    });
  } catch (error) {
    await endSession(session);
    throw error;
  }
  await peer.closeConnectTab();
}

export async function setPolicy(session: Session, policy: SessionPolicy): Promise<void> {
  session.policy = policy;
  session.origins = new OriginMatcher(policy.hidden);
  await writeRules();
  for (const [tabId, { held }] of [...session.tabs]) {
    if (held === 'borrowed' && policy.tabs === 'own') await releaseTab(session, tabId, 'released');
    else if (await showsHiddenOrigin(session, tabId)) await releaseTab(session, tabId, 'hidden');
  }
}

/** Leaves nothing behind: no debugger, no rule, no blank tab. With a reason, it tells the link why. */
export async function endSession(session: Session, reason?: BridgeError): Promise<void> {
  if (session.ended.aborted) return;
  session.ending.abort(reason ?? new BridgeError('link_lost', 'The session has ended.', 'Start a new one.'));
  if (reason) session.peer.emit('session.ended', reason.toJSON());

  await Promise.all(
    [...session.tabs].map(async ([tabId, { held, fresh, attachment }]) => {
      await attachment?.detach();
      const tab = await chrome.tabs.get(tabId).catch(alreadyGone);
      const isBlank = fresh || (tab?.pendingUrl ?? tab?.url) === 'about:blank';
      if (held === 'own' && (isBlank || session.info.closeTabs)) await closeQuietly(session, tabId);
      await releaseTab(session, tabId, 'released');
    }),
  );
  sessions.delete(session);
  await inOrder(async () => {
    if (!sessions.size) stopWatching();
    await writeRules();
  });
}
