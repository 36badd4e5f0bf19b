import { sleep } from '../../async/waiting.ts';
import { isWebUrl } from '../../policy/origins.ts';
import { BridgeError, toBridgeError } from '../../protocol/errors.ts';
import type { Answer } from '../../protocol/requests/prompts.ts';
import { fromBridge, type Outcome } from '../outcome.ts';
import type { Connection } from '../tabs/connection.ts';
import type { ToolCall } from '../tool.ts';
import type { ToolContext } from '../tool-context.ts';

export interface HandoverRequest {
  reason: string;
  question?: string | undefined;
  url?: string | undefined;
  ms: number;
}

interface Handover {
  ending: Promise<Outcome>;
  outcome?: Outcome;
}

/** A hand-over outlasts the call that began it, because a client may give up on a call after a minute. */
const handovers = new WeakMap<ToolContext, Handover>();

/** Begins a hand-over, or goes on with the one that has begun. Gives undefined if the person is still at it. */
export async function waitForPerson(request: HandoverRequest, call: ToolCall): Promise<Outcome | undefined> {
  const { session, context, signal } = call;
  const until = Date.now() + session.person.patienceMs;
  const { ending } = handovers.get(context) ?? (await begin(request, call));
  const outcome = await Promise.race([ending, sleep(until - Date.now(), signal)]);
  signal.throwIfAborted();
  if (!outcome) return undefined;
  handovers.delete(context);
  return outcome;
}

/** For every other tool. An agent that has moved on without waiting still hears how the hand-over ended. */
export function refuseDuringHandover(context: ToolContext): void {
  const handover = handovers.get(context);
  if (!handover) return;
  if (!handover.outcome) {
    throw new BridgeError('paused', 'The person has taken over.', 'Call browser_needs_human again to wait for them.');
  }
  handovers.delete(context);
  const { error, parts } = handover.outcome;
  if (error) context.notices.push(error.message);
  for (const { text } of parts) context.notices.push(text);
}

async function begin({ ms, ...request }: HandoverRequest, { session, context, signal }: ToolCall): Promise<Handover> {
  const connection = await context.connect(signal);
  const { guard, tabs } = connection;
  const earlier = await guard.link.request('prompt.findHandover', { reason: request.reason }, { signal });
  const tabId = earlier ? earlier.tabId : await tabToHandOver(connection, request.url !== undefined, signal);

  const { person, ranScript } = session;
  const answering = person.handOver(
    { kind: 'handover', ...request, tabId, ranScript },
    { guard, signal: session.stopped, ms },
    () => session.connect(session.stopped, { onlyIfRunning: true }),
  );
  const ending = answering
    .then((answer) => {
      if (answer.tabReturned && tabId !== null) tabs.select(tabId);
      session.record({ event: 'approval', tool: 'browser_needs_human', detail: ENDINGS[answer.choice] });
      return outcomeOf(answer, tabId !== null);
    })
    .catch((error): Outcome => ({ parts: [], error: toBridgeError(error) }));
  const handover: Handover = { ending };
  void ending.then((outcome) => Object.assign(handover, { outcome }));
  handovers.set(context, handover);
  return handover;
}

/** A blank tab is worth handing over only with a page to open in it. */
async function tabToHandOver(connection: Connection, hasUrl: boolean, signal: AbortSignal): Promise<number | null> {
  const { guard, tabs } = connection;
  const held = await guard.link.request('tabs.list', { heldOnly: true }, { signal });
  if (!hasUrl && !held.some(({ tabId, url }) => tabId === tabs.current && isWebUrl(url))) return null;
  if (tabs.current === undefined) tabs.select(undefined);
  return (await connection.currentTab(signal)).tabId;
}

const ENDINGS: Record<Answer['choice'], string> = {
  yes: 'the person has finished',
  site: 'the person has finished',
  no: 'the person declined',
  closed: 'the person closed the tab',
  timed_out: 'the person did not finish in time',
};

function outcomeOf({ choice, text, tabReturned }: Answer, hadTab: boolean): Outcome {
  const parts = text ? [fromBridge(`The person wrote: ${JSON.stringify(text)}`)] : [];
  if (choice === 'yes') {
    const tab = tabReturned
      ? ' The tab is yours again: take a snapshot, since earlier refs are void.'
      : ' The tab still shows a hidden page, so it stays theirs. Navigate to open a new one.';
    return { parts: [fromBridge(`The person has finished.${hadTab ? tab : ''}`), ...parts] };
  }
  const cause = `The hand-over has ended: ${ENDINGS[choice]}.${hadTab && choice !== 'closed' ? ' The tab stays theirs.' : ''}`;
  return {
    parts,
    error:
      choice === 'timed_out'
        ? new BridgeError('timed_out', cause, 'Tell them what is needed, or ask again later from a new tab.')
        : new BridgeError('denied', cause, 'Do not ask again for this. Go on without it, or stop.'),
  };
}
