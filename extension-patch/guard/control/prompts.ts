import { alreadyGone } from '../../../lib/protocol/errors.ts';
import type { ParamsOf } from '../../../lib/protocol/messages.ts';
import type { PromptView } from '../../../lib/protocol/overview.ts';
import { pausedByPerson } from '../../../lib/protocol/refusals.ts';
import type { Answer } from '../../../lib/protocol/requests/prompts.ts';
import type { Session } from '../session.ts';
import { changed } from './changes.ts';
import { handOver } from './handover.ts';
import { clearNotification, notify } from './notifications.ts';
import { beginOrContinue } from './ongoing-handovers.ts';
import { standingOf } from './standing.ts';
import { bringForward, openInFront } from './windows.ts';

interface OpenPrompt {
  session: Session;
  view: Pick<PromptView, 'id' | 'prompt' | 'endsAt'>;
  /** The tab of its page. */
  pageId?: number | undefined;
  settle(answer: Answer): void;
}

export const prompts = new Map<string, OpenPrompt>();

export function askPerson(session: Session, request: ParamsOf<'prompt.ask'>): Promise<Answer> {
  const { prompt } = request;
  if (standingOf(session).paused) throw pausedByPerson();
  if (prompt.kind !== 'handover') return ask(session, request);
  return beginOrContinue(session, prompt, () => handOver(session, prompt, () => ask(session, request)));
}

export async function withdrawPrompt(session: Session, id: string): Promise<void> {
  const open = prompts.get(id);
  if (open?.session === session) open.settle({ choice: 'closed' });
}

/** Brings a prompt to the front, and opens its page if that is not open. */
export async function showPrompt(id: string): Promise<void> {
  const open = prompts.get(id);
  if (!open) return;
  const { prompt } = open.view;
  if (prompt.kind === 'handover' && prompt.tabId !== null) await bringForward(prompt.tabId);
  if (open.pageId !== undefined) return bringForward(open.pageId);
  open.pageId = await openInFront(chrome.runtime.getURL(`bridge/prompt.html#${id}`));
  if (!prompts.has(id)) closePage(open);
}

async function ask(session: Session, { id, prompt, ms }: ParamsOf<'prompt.ask'>): Promise<Answer> {
  const gone = prompt.kind === 'handover' ? session.ended : AbortSignal.any([session.ended, session.peer.closed]);
  if (gone.aborted) return { choice: 'closed' };
  const { promise, resolve: settle } = Promise.withResolvers<Answer>();
  const open: OpenPrompt = { session, settle, view: { id, prompt, endsAt: Date.now() + ms } };

  const close = () => settle({ choice: 'closed' });
  const onTabRemoved = (tabId: number) => {
    const isHandover = prompt.kind === 'handover';
    // A hand-over's window may just be in the way. Return is in the popup too.
    if (tabId === open.pageId) open.pageId = undefined;
    else if (!isHandover || tabId !== prompt.tabId) return;
    if (!isHandover || tabId === prompt.tabId) close();
  };
  const timer = setTimeout(() => settle({ choice: 'timed_out' }), ms);
  gone.addEventListener('abort', close);
  chrome.tabs.onRemoved.addListener(onTabRemoved);
  prompts.set(id, open);
  changed();
  if (prompt.kind !== 'approval') {
    notify(
      id,
      `${session.info.grant ?? 'An agent'} needs you`,
      prompt.kind === 'handover' ? prompt.reason : prompt.question,
    );
  }
  showPrompt(id).catch(close);
  try {
    return await promise;
  } finally {
    clearTimeout(timer);
    gone.removeEventListener('abort', close);
    chrome.tabs.onRemoved.removeListener(onTabRemoved);
    prompts.delete(id);
    clearNotification(id);
    closePage(open);
    changed();
  }
}

function closePage({ pageId }: OpenPrompt): void {
  if (pageId !== undefined) chrome.tabs.remove(pageId).catch(alreadyGone);
}
