import type { Link } from '../link/link.ts';
import { alreadyGone, hasCode, messageOf, toBridgeError } from '../protocol/errors.ts';
import { keepsItsFrame, pageCrashed } from '../protocol/refusals.ts';
import type { CdpFields, CdpMessage } from '../protocol/requests/cdp.ts';
import type { TargetInfo } from '../protocol/requests/tabs.ts';
import { contextGone, tagObjectIds, untagObjectIds } from './object-ids.ts';
import { PageHealth } from './page-health.ts';
import { TabTarget } from './tab-target.ts';

/** A command may wait for a slow page, or for a dialog. The call that sent it has a deadline of its own. */
const COMMAND_MS = 10 * 60_000;
const ATTEMPTS = 5;

/** Chromium's words for a command that the page may have run, and for one that it never got. */
const CUT_OFF = /^Detached while handling command/;
const NOT_SENT = /^Debugger is not attached|^Cannot (?:access|attach to this target)/;
/** Running one of these twice could repeat an action. */
const ACTS = /^Runtime\.(?:evaluate|callFunctionOn)$|^Page\.(?:navigate|reload|handleJavaScriptDialog)|^DOM\.set/;
/** What the client did to prepare for a picture may have been lost. */
const PICTURES = /^Page\.(?:captureScreenshot|printToPDF)$/;

export interface TabClient {
  /** `sessionId` names a frame or worker in another process. */
  onEvent(sessionId: string | undefined, method: string, params: CdpFields): void;
  /** The debugger cannot be put back. */
  onLost(): void;
  /** False once the client has been told that the tab is gone. */
  isInUse(): boolean;
}

/**
 * One tab as a CDP client sees it. Chromium takes the debugger off a tab in which a password manager opens its menu;
 * this holds the client's commands, attaches again and restores its set-up, so that the client notices little.
 */
export class AttachedTab {
  /** How often the debugger has been put back. */
  recoveries = 0;
  readonly health: PageHealth;
  private readonly failing = new AbortController();
  /** Aborted, with the cause, when the page crashes or the browser will not have it debugged. */
  readonly failed = this.failing.signal;

  private readonly page: TabTarget;
  private readonly targets = new Set<TabTarget>();
  private isDetached = false;
  private isWorking = false;
  private recovery: Promise<void> | undefined;

  constructor(
    private readonly link: Link,
    readonly tabId: number,
    readonly info: TargetInfo,
    private readonly client: TabClient,
  ) {
    this.page = new TabTarget(info.targetId, undefined, undefined);
    this.targets.add(this.page);
    this.health = new PageHealth(info.targetId);
  }

  /** Brackets a call. Only then is the tab kept rendering, and its input and file chooser the client's. */
  setWorking(working: boolean): void {
    this.isWorking = working;
    this.link.request('tabs.work', { tabId: this.tabId, working }).catch(alreadyGone);
  }

  /** Between calls the frame may be a menu that the person is using, so it stays until the tab is needed. */
  onDetached(): void {
    if (this.recovery) return;
    this.isDetached = true;
    if (this.isWorking) this.ready().catch(alreadyGone);
  }

  /** Resolves once the debugger is on the tab. */
  async ready(): Promise<void> {
    if (!this.isDetached) return;
    this.recovery ??= this.recover();
    await this.recovery;
  }

  async send(sessionId: string | undefined, method: string, params: CdpFields): Promise<CdpFields> {
    const first = this.recoveries;
    if (method.startsWith('Input.')) this.health.inputs++;
    for (let attempt = 1; ; attempt++) {
      if (this.isDetached) await this.ready();
      const { recoveries } = this;
      const target = [...this.targets].find(({ clientId }) => clientId === sessionId);
      if (!target || target.browserId === '' || (recoveries !== first && PICTURES.test(method))) throw contextGone();
      try {
        const result = await this.request(target, method, untagObjectIds(params, recoveries));
        target.noteCommand(method, params, result);
        return tagObjectIds(result, recoveries);
      } catch (error) {
        if (!isDetachment(error)) throw error;
        if (attempt === ATTEMPTS) throw messageOf(error).includes('different extension') ? keepsItsFrame() : error;
        if (recoveries === this.recoveries) this.onDetached();
        if (!CUT_OFF.test(messageOf(error))) continue;
        if (ACTS.test(method)) return this.ready().then(() => Promise.reject(contextGone()));
        if (!method.startsWith('Input.')) continue;
        // A client that heard of a failure would click again.
        if (params.type !== 'mouseMoved') this.health.doubtfulInputs++;
        return {};
      }
    }
  }

  onEvent({ sessionId, method, params }: CdpMessage): void {
    const target = [...this.targets].find(({ browserId }) => browserId === sessionId);
    if (!target) return;
    this.health.noteEvent(method, params);
    if (method === 'Inspector.targetCrashed' && target === this.page) this.failing.abort(pageCrashed());
    if (method === 'Target.detachedFromTarget') {
      void this.dropUnlessDetaching([...this.targets].find(({ browserId }) => browserId === params.sessionId));
    } else if (method !== 'Target.attachedToTarget' || this.addChild(target, params)) {
      this.emit(target, method, tagObjectIds(params, this.recoveries));
    }
  }

  private async recover(): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      try {
        if (!this.client.isInUse()) throw contextGone();
        this.failed.throwIfAborted();
        if (this.health.cannotStayAttached) throw keepsItsFrame();
        await this.link.request('tabs.reattach', { tabId: this.tabId });
        this.recoveries++;
        this.health.noteReattached();
        this.setWorking(this.isWorking);
        for (const target of this.targets) if (target.parent) target.browserId = '';
        await this.restore(this.page);
        this.isDetached = false;
        this.recovery = undefined;
        return;
      } catch (thrown) {
        if (isDetachment(thrown) && attempt < ATTEMPTS) continue;
        const error = isDetachment(thrown) && !hasCode(thrown, 'no_tab') ? keepsItsFrame() : toBridgeError(thrown);
        if (hasCode(error, 'tab_busy', 'tab_crashed', 'tab_unresponsive')) this.failing.abort(error);
        this.client.onLost();
        throw error;
      }
    }
  }

  private async restore(target: TabTarget): Promise<void> {
    const children = [...this.targets].filter(({ parent }) => parent === target);
    await target.restore({
      send: (method, params = {}) => this.request(target, method, params),
      emit: (method, params) => this.emit(target, method, params),
      isRemote: (frameId) => children.some(({ targetId }) => targetId === frameId),
    });
    await Promise.all(children.map((child) => (child.browserId ? this.restore(child) : this.drop(child))));
  }

  /** Gives false for a frame or worker that the client knows from an earlier attachment. */
  private addChild(parent: TabTarget, params: CdpFields): boolean {
    const { sessionId, targetInfo } = params as { sessionId: string; targetInfo: TargetInfo };
    const known = [...this.targets].find(({ targetId, browserId }) => targetId === targetInfo.targetId && !browserId);
    if (known && this.recovery) {
      known.browserId = sessionId;
      return false;
    }
    this.drop(known);
    this.targets.add(new TabTarget(targetInfo.targetId, parent, sessionId));
    return true;
  }

  /** As it takes the debugger off, Chromium first reports every frame gone. One round trip tells which this is. */
  private async dropUnlessDetaching(child: TabTarget | undefined): Promise<void> {
    if (!child) return;
    child.browserId = '';
    const isDetaching = await this.request(this.page, 'Inspector.enable', {}).then(() => false, isDetachment);
    if (!isDetaching && !child.browserId) this.drop(child);
  }

  private drop(child: TabTarget | undefined): void {
    if (!child?.parent || !this.targets.has(child)) return;
    for (const target of this.targets) if (target.parent === child) this.drop(target);
    this.targets.delete(child);
    this.emit(child.parent, 'Target.detachedFromTarget', { sessionId: child.clientId, targetId: child.targetId });
  }

  private emit(target: TabTarget, method: string, params: CdpFields): void {
    if (target.noteEvent(method, params)) this.client.onEvent(target.clientId, method, params);
  }

  private request({ browserId }: TabTarget, method: string, params: CdpFields): Promise<CdpFields> {
    const named = [...this.targets].find(({ clientId }) => clientId && clientId === params.sessionId);
    const command = { method, params: named ? { ...params, sessionId: named.browserId } : params };
    return this.link.request('cdp.send', { tabId: this.tabId, sessionId: browserId, ...command }, { ms: COMMAND_MS });
  }
}

function isDetachment(error: unknown): boolean {
  return hasCode(error, 'no_tab') || CUT_OFF.test(messageOf(error)) || NOT_SENT.test(messageOf(error));
}
