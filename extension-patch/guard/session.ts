import type { CommandPolicy } from '../../lib/policy/cdp-commands.ts';
import { domainsOf, hostOf, OriginMatcher, parseUrl } from '../../lib/policy/origins.ts';
import { BridgeError } from '../../lib/protocol/errors.ts';
import type { SessionPolicy, SessionStart } from '../../lib/protocol/requests/session.ts';
import type { Attachment } from './debugger/attachment.ts';
import type { Peer } from './peer.ts';
import { HeldTabs } from './recovery/held-tabs.ts';

export interface HeldTab {
  /** An own tab was opened by the session or by one of its tabs. A borrowed one is the person's. */
  held: 'own' | 'borrowed';
  /** It may hold a reference to one of the person's tabs. */
  shared: boolean;
  /** Made by the guard and not yet attached, so it still bears our origin and history. */
  fresh?: boolean;
  /** The tab whose popup this is. */
  openerId?: number;
  attachment?: Attachment | undefined;
}

export const sessions = new Set<Session>();

/** What the guard knows of one session. Other modules act on it. */
export class Session implements CommandPolicy {
  readonly tabs = new HeldTabs();
  /** The connect page's tab, until the session asks for its first. */
  spareTabId: number | undefined;
  policy: SessionPolicy;
  origins: OriginMatcher;

  readonly drivenHosts = new Set<string>();
  readonly sharedHosts = new Set<string>();
  readonly frameHosts = new Set<string>();

  readonly ending = new AbortController();
  readonly ended = this.ending.signal;

  constructor(
    public peer: Peer,
    readonly info: SessionStart,
  ) {
    this.policy = info.policy;
    this.origins = new OriginMatcher(info.policy.hidden);
  }

  get permissions() {
    return this.policy.permissions;
  }

  get fileArea() {
    return this.info.fileArea;
  }

  attachmentOf(tabId: number): Attachment {
    const attachment = this.tabs.get(tabId)?.attachment;
    if (!attachment) throw noSuchTab();
    return attachment;
  }

  /** Whether a request from this origin may be the session's doing. */
  drives(initiator: string | undefined): boolean {
    const url = parseUrl(initiator ?? '');
    if (!url || this.origins.hides(url.href)) return false;
    return domainsOf(hostOf(url)).some((domain) => this.drivenHosts.has(domain));
  }

  /** Notes where a tab of the session has been, for the blocking rules. Gives whether that is news. */
  noteVisit(tabId: number, address: string, frame: 'top' | 'child'): boolean {
    const url = parseUrl(address.replace(/^blob:/, ''));
    if (!url || !/^https?:$/.test(url.protocol) || this.origins.hides(address)) return false;
    const top = [this.drivenHosts, ...(this.tabs.get(tabId)?.shared ? [this.sharedHosts] : [])];
    const lacking = [this.frameHosts, ...(frame === 'top' ? top : [])].filter((hosts) => !hosts.has(hostOf(url)));
    for (const hosts of lacking) hosts.add(hostOf(url));
    return lacking.length > 0;
  }

  /** A tab that has become the person's is still within reach of its opener and its popups. */
  noteHandover(tabId: number, { openerId }: HeldTab): void {
    const relatives = [...this.tabs].filter(([id, tab]) => id === openerId || tab.openerId === tabId);
    for (const [, tab] of relatives) tab.shared = true;
    if (relatives.length) for (const host of this.drivenHosts) this.sharedHosts.add(host);
  }
}

export function holderOf(tabId: number): Session | undefined {
  return [...sessions].find((session) => session.tabs.has(tabId));
}

/** One answer for a tab that is closed, out of scope or another session's, so that none can be told from the others. */
export function noSuchTab(): BridgeError {
  return new BridgeError(
    'no_tab',
    'That tab is closed, or is not open to this session.',
    'List the tabs and choose another.',
  );
}
