import type { ConnectOverCDPTransport } from 'playwright-core';
import { CdpBrowser, type CdpClient, type CdpRequest } from '../debugger/cdp-browser.ts';
import type { GuardSession } from '../link/guard-session.ts';
import { alreadyGone } from '../protocol/errors.ts';
import { SecretFields } from './secret-fields.ts';

const PICTURES = ['Page.captureScreenshot', 'Page.printToPDF'];

/** Playwright's connection to the browser: calls in this process, with no socket that another could reach. */
export class Transport implements ConnectOverCDPTransport {
  onmessage?: (message: object) => void;
  onclose?: (reason?: string) => void;
  readonly browser: CdpBrowser;
  readonly secretFields: SecretFields;

  /** `pageScript` runs in the page's own world of every frame, those that are there already included. */
  constructor(
    guard: GuardSession,
    onError: CdpClient['onError'],
    private readonly pageScript: string | undefined,
  ) {
    this.browser = new CdpBrowser(guard, { onError, receive: (message) => this.receive(message) });
    this.secretFields = new SecretFields(this.browser);
    guard.link.closed.addEventListener('abort', () => this.close());
  }

  send(message: object): void {
    const request = message as CdpRequest;
    if (request.method === 'Runtime.runIfWaitingForDebugger' && request.sessionId && this.pageScript) {
      const params = { source: this.pageScript, runImmediately: true };
      // A worker has no pages, and refuses.
      this.browser.toTab(request.sessionId, 'Page.addScriptToEvaluateOnNewDocument', params).catch(alreadyGone);
    }
    const send = () => this.browser.send(request);
    void (PICTURES.includes(request.method) ? this.secretFields.whileCovered(request.sessionId ?? '', send) : send());
  }

  close(): void {
    this.onclose?.();
  }

  private receive(message: Parameters<CdpClient['receive']>[0]): void {
    this.secretFields.observe(message);
    // Playwright expects each message in a turn of its own, as a socket would deliver them.
    setImmediate(() => this.onmessage?.(message));
  }
}
