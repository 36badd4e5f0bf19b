import { oneAtATime } from '../../../lib/async/waiting.ts';
import { isWebUrl } from '../../../lib/policy/origins.ts';
import { alreadyGone, BridgeError } from '../../../lib/protocol/errors.ts';
import { PAGE_PORT, type PageOrder } from '../../../lib/protocol/overview.ts';
import { endSession } from '../lifecycle.ts';
import { changed, onChange } from './changes.ts';
import { decide, ownerStop } from './grants.ts';
import { drawBadge, overview, running } from './overview.ts';
import { prompts, showPrompt } from './prompts.ts';
import { setPaused } from './standing.ts';
import { bindTerminalTab } from './terminal-tab.ts';
import { bringForward } from './windows.ts';

const PAGES = ['popup', 'activity', 'prompt'].map((page) => chrome.runtime.getURL(`bridge/${page}.html`));

const ports = new Set<chrome.runtime.Port>();
const inOrder = oneAtATime();

/** Keeps the badge and the person's pages up to date, and does what those pages ask. Nothing else may ask it. */
export function serveControlPages(): void {
  chrome.runtime.onConnect.addListener((port) => {
    const { url = '', origin, frameId = 0 } = port.sender ?? {};
    const isOurs = origin === location.origin && frameId === 0 && PAGES.includes(url.replace(/[?#].*/s, ''));
    if (port.name !== PAGE_PORT || !isOurs) return;
    ports.add(port);
    port.onDisconnect.addListener(() => ports.delete(port));
    port.onMessage.addListener((order: PageOrder) => void obey(order));
    changed();
  });
  chrome.notifications?.onClicked.addListener((id) => void showPrompt(id));
  onChange(() => {
    drawBadge();
    if (ports.size) void inOrder(updatePages);
  });
  // A badge outlives the worker whose sessions it counted.
  changed();
}

async function updatePages(): Promise<void> {
  const latest = await overview();
  for (const port of ports) port.postMessage(latest);
}

async function obey(order: PageOrder): Promise<void> {
  const session = 'session' in order ? running().find(({ info }) => info.id === order.session) : undefined;
  switch (order.do) {
    case 'show': {
      const tabs = [...(session?.tabs ?? [])];
      const tabId = order.tabId ?? (tabs.find(([, tab]) => tab.attachment?.isWorking) ?? tabs.at(-1))?.[0];
      return tabId === undefined ? undefined : bringForward(tabId);
    }
    case 'pause':
      return session && setPaused(session, order.paused);
    case 'stop': {
      const remedy = 'Do not retry. Ask the person whether to go on.';
      return session && endSession(session, new BridgeError('stopped', 'The person pressed Stop.', remedy));
    }
    case 'decide':
      return decide({ grant: order.grant, change: order.change, what: order.what });
    case 'refresh':
      return changed();
    case 'resume-owner':
      return ownerStop.change(() => null);
    case 'bind-terminal':
      return bindTerminalTab(order.tabId);
    case 'answer':
      return prompts.get(order.prompt)?.settle({ choice: order.choice, text: order.text });
    case 'show-prompt':
      return showPrompt(order.prompt);
    case 'open-url': {
      const prompt = prompts.get(order.prompt)?.view.prompt;
      if (prompt?.kind !== 'handover' || prompt.tabId === null || !isWebUrl(prompt.url ?? '')) return;
      await chrome.tabs.update(prompt.tabId, { url: prompt.url }).catch(alreadyGone);
      return bringForward(prompt.tabId);
    }
  }
}
