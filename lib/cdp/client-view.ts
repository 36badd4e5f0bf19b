import type { CdpFields } from '../protocol/requests/cdp.ts';
import type { TargetInfo } from '../protocol/requests/tabs.ts';
import type { CdpEvent, Reply, SessionTabs } from './session-tabs.ts';

const BROWSER = { targetId: 'browser', type: 'browser', title: '', url: '', attached: true, canAccessOpener: false };
/** The prefix of a made-up tab target's id, and of its session's. */
const AROUND = 'around-';
/** Clients send these unasked. The guard keeps the focus emulated itself, and passes on no event of the others. */
const IGNORED = /^(?:Audits|WebMCP)\.(?:en|dis)able$|^Emulation\.setFocusEmulationEnabled$/;

/** A client that never detaches would otherwise have each event copied without end. */
const MAX_EXTRAS = 1000;

const DONE: Reply = { result: {} };
const NO_TARGET: Reply = { error: { message: 'No target with given id found' } };

/**
 * The Target domain, as one client sees it. An extension's debugger has none, so it is made up here from the session's
 * tabs: no other target exists. Every other command goes on to the guard.
 */
export class ClientView {
  private discovers = false;
  /** Puppeteer attaches to a tab target first, and through that to its page. */
  private attaches: 'nothing' | 'pages' | 'tabs' = 'nothing';
  /** Sessions that the client opened itself, each with the page's session, or none for the browser's. */
  private readonly extras = new Map<string, { page: string | undefined; parent: string | undefined }>();
  private lastExtra = 0;

  constructor(
    private readonly tabs: SessionTabs,
    private readonly emit: (event: CdpEvent) => void,
  ) {}

  async answer(sessionId: string | undefined, method: string, params: CdpFields): Promise<Reply> {
    if (IGNORED.test(method)) return DONE;
    if (sessionId?.startsWith(AROUND)) return this.answerAsTab(sessionId, method);
    const extra = this.extras.get(sessionId ?? '');
    const page = extra ? extra.page : sessionId;
    if (method === 'Target.detachFromTarget' && this.extras.has(String(params.sessionId))) {
      this.dropExtra(String(params.sessionId));
      return DONE;
    }
    if (page === undefined) return this.answerAsBrowser(sessionId, method, params);
    if (method !== 'Page.close') return this.tabs.send(page, method, params);
    return this.tabs.send(undefined, 'Target.closeTarget', { targetId: this.tabs.pages.get(page)?.targetId });
  }

  onEvent(event: CdpEvent): void {
    const { sessionId, method, params } = event;
    if (!sessionId) {
      if (method === 'Target.attachedToTarget') this.announce(String(params.sessionId));
      else this.withdraw(String(params.sessionId), String(params.targetId));
      return;
    }
    this.followAddress(event);
    const isAttached = this.attaches !== 'nothing';
    if (isAttached || !this.tabs.pages.has(sessionId)) this.emit(event);
    // A frame or worker has one session, so it is announced once.
    if (isAttached && method.startsWith('Target.')) return;
    for (const [id, { page }] of this.extras) if (page === sessionId) this.emit({ ...event, sessionId: id });
  }

  private async answerAsBrowser(sessionId: string | undefined, method: string, params: CdpFields): Promise<Reply> {
    const { pages } = this.tabs;
    const [page, info] = [...pages].find(([, { targetId }]) => targetId === params.targetId) ?? [];
    switch (method) {
      case 'Target.getBrowserContexts':
        return { result: { browserContextIds: [] } };
      case 'Target.createBrowserContext':
        return { error: { message: "unsupported: The profile is the only context.\nUse the browser's default one." } };
      case 'Target.getTargets':
        return { result: { targetInfos: [...pages.values()] } };
      case 'Target.getTargetInfo':
        return params.targetId && !info ? NO_TARGET : { result: { targetInfo: info ?? BROWSER } };
      case 'Target.setDiscoverTargets':
        this.discovers = params.discover === true;
        for (const targetInfo of [BROWSER, ...pages.values()]) this.tell('Target.targetCreated', { targetInfo });
        return DONE;
      case 'Target.setAutoAttach':
        if (this.attaches !== 'nothing' || !params.autoAttach) return DONE;
        this.attaches = excludesPages(params.filter) ? 'tabs' : 'pages';
        for (const each of pages.keys()) this.attach(each);
        return DONE;
      case 'Target.attachToBrowserTarget':
        return this.openExtra(sessionId, undefined, BROWSER);
      case 'Target.attachToTarget':
        if (params.targetId === BROWSER.targetId) return this.openExtra(sessionId, undefined, BROWSER);
        return info ? this.openExtra(sessionId, page, info) : NO_TARGET;
      case 'Target.createTarget':
        return this.createTarget(String(params.url || 'about:blank'));
      default:
        return this.tabs.send(undefined, method, params);
    }
  }

  private answerAsTab(sessionId: string, method: string): Reply {
    const page = sessionId.slice(AROUND.length);
    const targetInfo = this.tabs.pages.get(page);
    if (method === 'Target.setAutoAttach' && targetInfo) this.emitAttached(sessionId, page, targetInfo);
    return DONE;
  }

  private async createTarget(url: string): Promise<Reply> {
    const created = await this.tabs.send(undefined, 'Target.createTarget', {});
    if ('error' in created || url === 'about:blank') return created;
    const [page] = [...this.tabs.pages].find(([, { targetId }]) => targetId === created.result.targetId) ?? [];
    const sent = page ? await this.tabs.send(page, 'Page.navigate', { url }) : NO_TARGET;
    if ('result' in sent) return created;
    await this.tabs.send(undefined, 'Target.closeTarget', created.result);
    return sent;
  }

  private announce(page: string): void {
    this.tell('Target.targetCreated', { targetInfo: this.tabs.pages.get(page) });
    this.attach(page);
  }

  private attach(page: string): void {
    const info = this.tabs.pages.get(page);
    if (!info || this.attaches === 'nothing') return;
    if (this.attaches === 'pages') this.emitAttached(undefined, page, info);
    else this.emitAttached(undefined, AROUND + page, { ...info, type: 'tab', targetId: AROUND + info.targetId });
  }

  private withdraw(page: string, targetId: string): void {
    for (const [id, extra] of this.extras) if (extra.page === page) this.dropExtra(id);
    const method = 'Target.detachedFromTarget';
    if (this.attaches === 'pages') this.emit({ method, params: { sessionId: page, targetId } });
    if (this.attaches === 'tabs') {
      this.emit({ sessionId: AROUND + page, method, params: { sessionId: page, targetId } });
      this.emit({ method, params: { sessionId: AROUND + page, targetId: AROUND + targetId } });
    }
    this.tell('Target.targetDestroyed', { targetId });
  }

  /** It shares the page's one debugger session, so a domain that is enabled in either is enabled in both. */
  private openExtra(parent: string | undefined, page: string | undefined, info: TargetInfo): Reply {
    const sessionId = `extra-${++this.lastExtra}`;
    this.extras.set(sessionId, { page, parent });
    const [oldest] = this.extras.keys();
    if (oldest && this.extras.size > MAX_EXTRAS) this.dropExtra(oldest);
    this.emitAttached(parent, sessionId, info);
    return { result: { sessionId } };
  }

  private dropExtra(sessionId: string): void {
    const parent = this.extras.get(sessionId)?.parent;
    this.extras.delete(sessionId);
    this.emit({ sessionId: parent, method: 'Target.detachedFromTarget', params: { sessionId } });
  }

  private followAddress({ sessionId = '', method, params }: CdpEvent): void {
    if (method !== 'Page.frameNavigated' && method !== 'Page.navigatedWithinDocument') return;
    const info = this.tabs.pages.get(sessionId);
    const frame = (params.frame ?? { id: params.frameId, url: params.url }) as { id: string; url: string };
    if (frame.id !== info?.targetId) return;
    info.url = frame.url;
    this.tell('Target.targetInfoChanged', { targetInfo: info });
  }

  private emitAttached(parent: string | undefined, sessionId: string, targetInfo: TargetInfo): void {
    const params = { sessionId, targetInfo, waitingForDebugger: false };
    this.emit({ sessionId: parent, method: 'Target.attachedToTarget', params });
  }

  private tell(method: string, params: CdpFields): void {
    if (this.discovers) this.emit({ method, params });
  }
}

function excludesPages(filter: unknown): boolean {
  return Array.isArray(filter) && filter.some((entry) => entry?.type === 'page' && entry.exclude);
}
