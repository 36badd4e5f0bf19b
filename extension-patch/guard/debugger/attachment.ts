import { pollUntil } from '../../../lib/async/waiting.ts';
import { checkCommand, filterResult } from '../../../lib/policy/cdp-commands.ts';
import { EventFilter } from '../../../lib/policy/cdp-events.ts';
import { allowsCdpMethod } from '../../../lib/policy/cdp-methods.ts';
import { blockedOrigin } from '../../../lib/policy/origins.ts';
import { alreadyGone, BridgeError } from '../../../lib/protocol/errors.ts';
import type { CdpFields, CdpMessage } from '../../../lib/protocol/requests/cdp.ts';
import type { TargetInfo } from '../../../lib/protocol/requests/tabs.ts';
import { isFromHandover } from '../control/handed-tabs.ts';
import { writeRules } from '../origins/blocking.ts';
import { noSuchTab, type Session } from '../session.ts';
import { releaseTab } from '../tabs.ts';
import { BackgroundWork } from './background-work.ts';
import { untilBlank, WAY_TO_BLANK, writeDataUrl } from './blank-page.ts';
import { sendToTab } from './commands.ts';
import { detachPastForeignFrames } from './foreign-frames.ts';

/** How long navigation.ts has to find that it was the person who took the tab to a hidden origin. */
const VERDICT_MS = 500;
const PERSONS_VERDICT_MS = 5000;
const LEAVE_MS = 10_000;

/** The debugger on one tab. Every command and every event of that tab passes through here. */
export class Attachment {
  /** False only if the latest navigation was to a new address and not by the session's command. */
  mayHaveNavigated = true;
  /** The call that is running has sent the tab input, or navigated it. */
  hasActed = false;
  private readonly events = new EventFilter(() => this.session.origins);
  private readonly work: BackgroundWork;
  private navigations = 0;
  private leaving = false;
  private verdict: ReturnType<typeof setTimeout> | undefined;
  private state: 'starting' | 'open' | 'detached' = 'starting';

  constructor(
    private readonly session: Session,
    private readonly tabId: number,
  ) {
    this.work = new BackgroundWork(tabId);
  }

  get isWorking(): boolean {
    return this.work.isWorking;
  }

  get showsHidden(): boolean {
    return this.events.showsHidden;
  }

  /** The session could intercept requests when it began, and its grant has been narrowed since. */
  private get hasLostRoutes(): boolean {
    const { permissions, info } = this.session;
    return allowsCdpMethod('Fetch.enable', info.policy.permissions) && !allowsCdpMethod('Fetch.enable', permissions);
  }

  async begin(): Promise<TargetInfo> {
    const { targetInfo } = await sendToTab({ tabId: this.tabId }, 'Target.getTargetInfo');
    const info = targetInfo as TargetInfo;
    if (this.state === 'detached') throw noSuchTab();
    this.events.mainFrameId = info.targetId;
    this.state = 'open';
    this.work.begin();
    this.bypassServiceWorkers({ tabId: this.tabId });
    return info;
  }

  setWorking(working: boolean): void {
    this.hasActed = false;
    this.work.setWorking(working);
  }

  async send({ sessionId, method, params }: CdpMessage): Promise<CdpFields> {
    // Its client would fail to set up each new tab for routes that it can no longer remove.
    if (this.hasLostRoutes && /^Fetch\.(?:en|dis)able$|^Network\.setCacheDisabled$/.test(method)) return {};
    const checked = checkCommand(method, params, this.session);
    // An input event that waited would land on another page than the one that it was meant for.
    if (this.events.showsHidden || this.leaving) {
      await this.waitUntilShown();
      if (method.startsWith('Input.')) throw blockedOrigin('The page that the tab went to');
    }
    if (this.state !== 'open') throw noSuchTab();
    this.hasActed ||= /^Input\.|^Page\.(?:navigate|reload|handleJavaScriptDialog)/.test(method);
    if (this.work.intercepts(method, checked, sessionId)) return {};
    this.events.shown.check(checked, sessionId, this.session.origins);
    if (method === 'Page.navigate' && /^(?:about|data):/.test(String(checked.url))) return this.makeUpPage(checked);

    const target = { tabId: this.tabId, ...(sessionId && { sessionId }) };
    if (sessionId && /^(?:Page|Network)\.enable$/.test(method)) this.bypassServiceWorkers(target);
    const result = await (method === 'Page.navigate'
      ? this.navigate(target, checked)
      : sendToTab(target, method, checked));
    if (this.events.showsHidden) {
      // Only once the tab is blank again, so that the client's next navigation is not overtaken.
      await this.waitUntilShown();
      throw blockedOrigin('The page that the tab went to');
    }
    // In Chromium's own words, by which the link knows that the command may have run and must not be sent again.
    if (this.state !== 'open')
      throw new BridgeError('action_failed', 'Detached while handling command.', 'Look at the page.');
    if (method === 'Page.createIsolatedWorld')
      this.events.shown.noteContext(sessionId, result.executionContextId, true);
    return filterResult(method, result, this.session.origins);
  }

  onEvent(sessionId: string | undefined, method: string, params: CdpFields): void {
    if (this.state !== 'open' || this.work.consumes(method, params, sessionId)) return;
    if (isFromHandover(this.tabId, method, params)) return;
    if (method === 'Page.frameStartedNavigating' && params.frameId === this.events.mainFrameId) {
      this.mayHaveNavigated = this.navigations > 0 || params.navigationType !== 'differentDocument';
    }
    const isUnanswerable = method === 'Fetch.requestPaused' && this.hasLostRoutes;
    const event = isUnanswerable ? undefined : this.events.filter({ method, params }, sessionId);
    // A paused request that the client is not told of would wait for ever. The rules block it if it is hidden.
    if (!event && method === 'Fetch.requestPaused') this.continueRequest(sessionId, params.requestId);
    if (event) this.session.peer.emit('cdp.event', { tabId: this.tabId, sessionId, ...event });
    if (!this.events.showsHidden || this.leaving) return;
    const isPersons = !this.mayHaveNavigated && !this.events.showsHiddenFrame;
    this.verdict ??= setTimeout(() => this.leaveHiddenPage(), isPersons ? PERSONS_VERDICT_MS : VERDICT_MS);
  }

  /** Blanks the tab and tells the session. A page of the person's that only holds a hidden frame goes back to them. */
  async leaveHiddenPage(): Promise<void> {
    if (this.state !== 'open' || this.leaving) return;
    const isBorrowed = this.session.tabs.get(this.tabId)?.held === 'borrowed';
    if (isBorrowed && this.events.showsHiddenFrame) return releaseTab(this.session, this.tabId, 'hidden');
    this.session.peer.emit('tab.blocked', { tabId: this.tabId, popup: false });
    await this.goBlank().catch(() => releaseTab(this.session, this.tabId, 'hidden'));
  }

  async detach(): Promise<void> {
    if (!this.markDetached()) return;
    // Once the tab is the person's, no rule would stop a redirect of the session's last navigation.
    if (this.navigations) sendToTab({ tabId: this.tabId }, 'Page.stopLoading').catch(alreadyGone);
    await detachPastForeignFrames(this.tabId);
  }

  /** Gives whether it was attached until now. */
  markDetached(): boolean {
    if (this.state === 'detached') return false;
    this.state = 'detached';
    clearTimeout(this.verdict);
    this.work.end();
    const tab = this.session.tabs.get(this.tabId);
    if (tab?.attachment === this) tab.attachment = undefined;
    return true;
  }

  private async navigate(target: chrome.debugger.DebuggerSession, params: CdpFields): Promise<CdpFields> {
    if (this.session.noteVisit(this.tabId, String(params.url), 'top')) await writeRules();
    this.navigations++;
    this.mayHaveNavigated = true;
    try {
      return await sendToTab(target, 'Page.navigate', params);
    } finally {
      this.navigations--;
    }
  }

  private async makeUpPage({ url, frameId = this.events.mainFrameId }: CdpFields): Promise<CdpFields> {
    if (frameId !== this.events.mainFrameId) {
      throw new BridgeError('bad_url', 'A frame cannot be sent to an about: or data: URL.', 'Set its src instead.');
    }
    const result = await this.goBlank();
    if (String(url).startsWith('data:')) await writeDataUrl(this.tabId, String(url));
    return result;
  }

  private continueRequest(sessionId: string | undefined, requestId: unknown): void {
    const target = { tabId: this.tabId, ...(sessionId && { sessionId }) };
    sendToTab(target, 'Fetch.continueRequest', { requestId }).catch(alreadyGone);
  }

  /** The session's commands wait meanwhile. */
  private async goBlank(): Promise<CdpFields> {
    clearTimeout(this.verdict);
    this.verdict = undefined;
    this.leaving = true;
    const setOff = () => this.navigate({ tabId: this.tabId }, { url: WAY_TO_BLANK }).catch(alreadyGone);
    try {
      await setOff();
      // The error page of a blocked navigation commits a moment after the block, and may overtake the first try.
      const { id, loaderId } = await untilBlank(this.tabId, this.session.ended, setOff);
      this.events.showsHidden = false;
      return { frameId: id, loaderId };
    } finally {
      this.leaving = false;
    }
  }

  private async waitUntilShown(): Promise<void> {
    const onTimeout = () => blockedOrigin('The page that the tab went to');
    const deadline = { ms: PERSONS_VERDICT_MS + LEAVE_MS, everyMs: 10, signal: this.session.ended, onTimeout };
    await pollUntil(deadline, () => this.state !== 'open' || !(this.events.showsHidden || this.leaving));
  }

  /** Otherwise a hidden site's service worker would answer for it, past every rule. */
  private bypassServiceWorkers(target: chrome.debugger.DebuggerSession): void {
    sendToTab(target, 'Network.enable').catch(alreadyGone);
    sendToTab(target, 'Network.setBypassServiceWorker', { bypass: true }).catch(alreadyGone);
  }
}
