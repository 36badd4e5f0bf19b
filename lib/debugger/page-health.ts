import type { CdpFields } from '../protocol/requests/cdp.ts';

/** Losing the debugger this soon, this often and with no input to cause it means that a frame is being put back. */
const SOON_MS = 1000;
const OFTEN = 5;

const SHOWN_IN_BROWSER = /^(?:https?|about|data|blob|javascript|file|filesystem|chrome(?:-\w+)?):/i;

/** What the debugger's events say of how a page is doing. */
export class PageHealth {
  /** The page has set off for another document, which has not arrived. */
  isLoading = false;
  /** It has followed a link such as `zoommtg:`. The browser then asks the person, and ignores input meanwhile. */
  calledProgram = false;
  inputs = 0;
  /** Input events that were on their way when the debugger was taken off. They are never sent twice. */
  doubtfulInputs = 0;
  private reattached = { at: Number.NEGATIVE_INFINITY, inputs: 0, inARow: 0 };

  constructor(private readonly mainFrameId: string) {}

  get cannotStayAttached(): boolean {
    return this.followsLast && this.reattached.inARow >= OFTEN;
  }

  noteEvent(method: string, { frameId, frame, url }: CdpFields): void {
    if (/^Page\.frame(?:RequestedNavigation|StartedNavigating)$/.test(method) && url) {
      this.calledProgram ||= !SHOWN_IN_BROWSER.test(String(url));
    }
    if ((frameId ?? (frame as { id?: string } | undefined)?.id) !== this.mainFrameId) return;
    if (method === 'Page.frameStartedNavigating') this.isLoading = true;
    else if (/^Page\.(?:frameNavigated|frameStoppedLoading|navigatedWithinDocument)$/.test(method))
      this.isLoading = false;
  }

  noteReattached(): void {
    this.isLoading = false;
    const inARow = this.followsLast ? this.reattached.inARow + 1 : 1;
    this.reattached = { at: performance.now(), inputs: this.inputs, inARow };
  }

  private get followsLast(): boolean {
    return performance.now() - this.reattached.at < SOON_MS && this.inputs === this.reattached.inputs;
  }
}
