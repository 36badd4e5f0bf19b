import type { CdpEvent, Protocol } from '../protocol/requests/cdp.ts';
import { BoundedMap } from '../system/bounded-map.ts';

const REMEMBERED = 500;
/** The schemes for which the browser asks the person for a name and a password. */
const ASKS_THE_PERSON = /(?:^|[\n,]) *(?:Basic|Digest|NTLM|Negotiate)\b/i;
/** An image or a script that wants sign-in is no reason to call the person. */
const WORTH_SIGNING_IN = ['Document', 'XHR', 'Fetch'];

/** What one frame shows. */
export interface ShownDocument {
  /** For the browser's error page, the address that failed. */
  url: string;
  isPdf: boolean;
  isErrorPage: boolean;
  /** These two are unknown for a document that loaded before the debugger came. */
  method: string | undefined;
  error: string | undefined;
}

/** What the debugger's events say of the documents in a tab, and of how each was asked for. */
export class Documents {
  private readonly frames = new BoundedMap<string, Protocol.Page.Frame>(REMEMBERED);
  /** A document's request has the id of its loader. */
  private readonly requests = new BoundedMap<string, { method: string; error?: string }>(REMEMBERED);
  private challenge: { requestId: string; url: string } | undefined;

  constructor(private readonly mainFrameId: string) {}

  /** The address that has asked for HTTP sign-in: the page's own, or that of one of its frames or requests. */
  get wantsSignIn(): string | undefined {
    return this.challenge?.url;
  }

  in(frameId = this.mainFrameId): ShownDocument | undefined {
    const frame = this.frames.get(frameId);
    if (!frame) return undefined;
    const request = this.requests.get(frame.loaderId);
    return {
      url: frame.unreachableUrl ?? frame.url,
      isPdf: frame.mimeType === 'application/pdf' || frame.mimeType === 'text/pdf',
      isErrorPage: frame.url.startsWith('chrome-error:'),
      method: request?.method,
      error: request?.error,
    };
  }

  noteFrameTree({ frame, childFrames = [] }: Protocol.Page.FrameTree): void {
    this.frames.set(frame.id, frame);
    for (const child of childFrames) this.noteFrameTree(child);
  }

  noteEvent({ method, params }: CdpEvent): void {
    if (method === 'Page.frameNavigated') {
      const { id, loaderId } = params.frame;
      this.frames.set(id, params.frame);
      if (id === this.mainFrameId && loaderId !== this.challenge?.requestId) this.challenge = undefined;
    } else if (method === 'Page.frameDetached' && params.reason === 'remove') {
      this.frames.delete(params.frameId);
    } else if (method === 'Network.requestWillBeSent' && params.type === 'Document') {
      this.requests.set(params.requestId, { method: params.request.method });
    } else if (method === 'Network.loadingFailed') {
      const request = this.requests.get(params.requestId);
      if (request) request.error = params.errorText;
    } else if (method === 'Network.responseReceived' && WORTH_SIGNING_IN.includes(params.type)) {
      if (asksForSignIn(params.response)) this.challenge = { requestId: params.requestId, url: params.response.url };
    }
  }
}

function asksForSignIn({ status, headers }: Protocol.Network.Response): boolean {
  const isChallenge = ([name, value]: [string, string]) =>
    name.toLowerCase() === 'www-authenticate' && ASKS_THE_PERSON.test(value);
  return status === 401 && Object.entries(headers).some(isChallenge);
}
