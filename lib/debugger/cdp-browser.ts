import type { GuardSession } from '../link/guard-session.ts';
import { BridgeError, toBridgeError } from '../protocol/errors.ts';
import type { CdpFields, CdpMessage } from '../protocol/requests/cdp.ts';
import type { TargetInfo } from '../protocol/requests/tabs.ts';
import { AttachedTab } from './attached-tab.ts';

export interface CdpRequest {
  id: number;
  sessionId?: string | undefined;
  method: string;
  params?: CdpFields | undefined;
}

export interface CdpClient {
  /** Takes replies and events, in the browser's order. */
  receive(message: { id?: number; sessionId?: string | undefined; method?: string; params?: CdpFields }): void;
  /** Hears of each command that failed, with the bridge's code for it. */
  onError(method: string, error: BridgeError): void;
}

/** Makes a session's attached tabs look like a whole browser to a CDP client. The guard decides every command. */
export class CdpBrowser {
  private readonly tabs = new Map<number, { sessionId: string; attached: AttachedTab }>();
  /** The tab behind each CDP session: a tab's own, or that of a frame or worker in it. */
  private readonly tabIds = new Map<string, number>();
  private attachments = 0;

  constructor(
    private readonly guard: GuardSession,
    private readonly client: CdpClient,
  ) {
    guard.link.on('cdp.event', (event) => this.attachedTab(event.tabId)?.onEvent(event));
    guard.link.on('tab.detached', ({ tabId }) => this.attachedTab(tabId)?.onDetached());
    guard.link.on('tab.dropped', ({ tabId, dropped }) => this.attachedTab(tabId)?.onDropped(dropped));
    guard.link.on('tab.replaced', ({ tabId }) => this.forget(tabId));
    guard.link.on('tab.gone', ({ tabId }) => this.forget(tabId));
  }

  /** Attaches to a tab and announces it to the client. */
  async attach(tabId: number, signal: AbortSignal): Promise<TargetInfo> {
    this.forget(tabId);
    const info = await this.guard.link.request('tabs.attach', { tabId }, { signal });
    const sessionId = `tab-${++this.attachments}`;
    const isLatest = () => this.attachedTab(tabId) === attached;
    const attached: AttachedTab = new AttachedTab(this.guard.link, tabId, info, {
      onEvent: (child, method, params) => isLatest() && this.forwardEvent({ tabId, sessionId: child, method, params }),
      isInUse: isLatest,
      onLost: () => isLatest() && this.forget(tabId),
    });
    this.tabs.set(tabId, { sessionId, attached });
    this.tabIds.set(sessionId, tabId);
    // The only way to learn of a page that crashed earlier. Any other command would wait for ever.
    await attached.send(undefined, 'Inspector.enable', {});
    attached.failed.throwIfAborted();
    signal.throwIfAborted();
    const params = { sessionId, targetInfo: { ...info, attached: true }, waitingForDebugger: false };
    this.client.receive({ method: 'Target.attachedToTarget', params });
    return info;
  }

  attachedTab(tabId: number): AttachedTab | undefined {
    return this.tabs.get(tabId)?.attached;
  }

  /** Tells the client that a tab is gone. */
  forget(tabId: number): void {
    const tab = this.tabs.get(tabId);
    if (!tab) return;
    this.tabs.delete(tabId);
    for (const [sessionId, owner] of this.tabIds) if (owner === tabId) this.tabIds.delete(sessionId);
    const params = { sessionId: tab.sessionId, targetId: tab.attached.info.targetId };
    this.client.receive({ method: 'Target.detachedFromTarget', params });
  }

  tabOf(sessionId: string): number | undefined {
    return this.tabIds.get(sessionId);
  }

  /** True for the session of a frame or a worker, and false for a tab's own. */
  isPartOfTab(sessionId: string): boolean {
    return this.tabs.get(this.tabOf(sessionId) ?? -1)?.sessionId !== sessionId;
  }

  /** Resolves once the client has its reply, and never rejects. */
  send({ id, sessionId, method, params = {} }: CdpRequest): Promise<void> {
    const reply = (outcome: object) => this.client.receive({ id, sessionId, ...outcome });
    return (sessionId ? this.toTab(sessionId, method, params) : this.toBrowser(method, params)).then(
      (result) => reply({ result }),
      (thrown) => {
        const error = toBridgeError(thrown);
        this.client.onError(method, error);
        reply({ error: { message: error.code === 'action_failed' ? error.message : error.toString() } });
      },
    );
  }

  async toTab(sessionId: string, method: string, params: CdpFields): Promise<CdpFields> {
    const tabId = this.tabIds.get(sessionId);
    const tab = this.tabs.get(tabId ?? -1);
    if (tabId === undefined || !tab) throw new BridgeError('action_failed', 'Session with given id not found.', '');
    // The person's active tab stays theirs.
    if (method === 'Page.bringToFront') return {};
    if (method === 'Target.getTargetInfo') return { targetInfo: tab.attached.info };
    const child = sessionId === tab.sessionId ? undefined : sessionId;
    return tab.attached.send(child, method, params);
  }

  private async toBrowser(method: string, params: CdpFields): Promise<CdpFields> {
    const { link } = this.guard;
    switch (method) {
      case 'Browser.getVersion':
        // Clients choose their key bindings by the platform in the user agent.
        return {
          protocolVersion: '1.3',
          product: 'Chrome/browser-bridge',
          userAgent: process.platform === 'darwin' ? 'Macintosh' : 'Linux',
        };
      case 'Browser.setDownloadBehavior':
      case 'Target.activateTarget':
      case 'Target.getTargetInfo':
      case 'Target.setAutoAttach':
        return {};
      case 'Target.createTarget':
        return { targetId: (await this.attach(await this.guard.openTab(link.closed), link.closed)).targetId };
      case 'Target.closeTarget': {
        const [tabId] = [...this.tabs].find(([, { attached }]) => attached.info.targetId === params.targetId) ?? [];
        if (tabId === undefined) throw new BridgeError('action_failed', 'No target with given id found', '');
        await link.request('tabs.close', { tabId });
        return { success: true };
      }
      default: {
        // The debugger reaches the browser only through a tab.
        const [tab] = this.tabs.values();
        return this.toTab(tab?.sessionId ?? '', method, params);
      }
    }
  }

  private forwardEvent({ tabId, sessionId, method, params }: CdpMessage): void {
    const tab = this.tabs.get(tabId);
    if (!tab) return;
    if (method === 'Target.attachedToTarget') this.tabIds.set(String(params.sessionId), tabId);
    if (method === 'Target.detachedFromTarget') this.tabIds.delete(String(params.sessionId));
    this.client.receive({ sessionId: sessionId ?? tab.sessionId, method, params });
  }
}
