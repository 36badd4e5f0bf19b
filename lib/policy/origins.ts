import { BridgeError } from '../protocol/errors.ts';
import { LIMITS } from '../protocol/limits.ts';
import { isInNetworks, type Network, networksAmong } from './networks.ts';

/**
 * A hidden origin in canonical form: `host` or `host:port`. It covers the host and its subdomains on every scheme,
 * and on every port unless it names one. Or it is a network, `192.168.1.0/24` or `fd00::/8`, and covers its addresses.
 */
export type HiddenOrigin = string;

const MAX_LABELS = 127;

export function mergeHiddenOrigins(...lists: (readonly HiddenOrigin[])[]): HiddenOrigin[] {
  const merged = [...new Set(lists.flat())];
  if (merged.length > LIMITS.hiddenOrigins) {
    throw new BridgeError(
      'limit_exceeded',
      `${merged.length} hidden origins are over the limit of ${LIMITS.hiddenOrigins}.`,
      'Hide a parent domain in place of its many subdomains.',
    );
  }
  return merged;
}

export function splitHiddenOrigin(origin: HiddenOrigin): { host: string; port: string } {
  const [, host = origin, port = ''] = /^(.*):(\d+)$/.exec(origin) ?? [];
  return { host, port };
}

/** Answers what a list of hidden origins hides, in time that does not grow with its number of hosts. */
export class OriginMatcher {
  private readonly entries: ReadonlySet<HiddenOrigin>;
  private readonly hosts: ReadonlySet<string>;
  private readonly networks: readonly Network[];

  constructor(readonly origins: readonly HiddenOrigin[]) {
    this.entries = new Set(origins);
    this.hosts = new Set(origins.map((origin) => splitHiddenOrigin(origin).host));
    this.networks = networksAmong(origins);
  }

  /** Whether the URL belongs to a hidden origin, also when it is wrapped in `blob:` or the like. */
  hides(address: string): boolean {
    const url = parseUrl((parseUrl(address)?.href ?? '').replace(/^(?:(?:blob|filesystem|view-source):)+/i, ''));
    if (!url) return false;
    if (isInNetworks(hostOf(url), this.networks)) return true;
    return [...domainsOf(hostOf(url)), ...mappedIpv4Of(url)].some(
      (domain) => this.entries.has(domain) || this.entries.has(`${domain}:${url.port}`),
    );
  }

  /** Whether a cookie would be sent to a hidden origin. Cookies ignore ports, and `.example.com` reaches subdomains. */
  hidesCookie(cookieDomain: string): boolean {
    const host = cookieDomain.toLowerCase().replace(/^\.|\.+$/g, '');
    if (isInNetworks(host, this.networks)) return true;
    if (domainsOf(host).some((domain) => this.hosts.has(domain))) return true;
    return cookieDomain.startsWith('.') && [...this.hosts].some((hidden) => hidden.endsWith(`.${host}`));
  }

  /** Whether the text holds a URL of a hidden origin. */
  isMentionedIn(text: string): boolean {
    return (text.match(/(?:https?|wss?):\/\/[^\s/?#'"`<>(),]+/gi) ?? []).some((url) => this.hides(url));
  }

  /** Whether an agent's tab may show this: never a browser page, an extension page or a file. */
  allowsPage(address: string): boolean {
    if (/^about:(?:blank|srcdoc)(?:[?#]|$)|^data:|^blob:null\//i.test(address)) return true;
    return isWebUrl(address.replace(/^blob:/i, '')) && !this.hides(address);
  }
}

export function isWebUrl(address: string): boolean {
  return /^https?:$/.test(parseUrl(address)?.protocol ?? '');
}

export function parseUrl(address: string): URL | undefined {
  return URL.canParse(address) ? new URL(address) : undefined;
}

export function hostOf(url: URL): string {
  const host = url.hostname.toLowerCase();
  let end = host.length;
  while (host[end - 1] === '.') end--;
  return host.slice(0, end);
}

/** `a.b.c` gives `a.b.c`, `b.c` and `c`. What is longer than DNS allows is left out, as a page could make it endless. */
export function domainsOf(host: string): string[] {
  const labels = host.split('.').slice(-MAX_LABELS);
  return labels.map((_, index) => labels.slice(index).join('.'));
}

/** The refusal names no URL, because where a redirect or a tab leads is itself hidden. */
export function blockedOrigin(what: string): BridgeError {
  return new BridgeError(
    'blocked_origin',
    `${what} is hidden from agents.`,
    'Carry on without it, or ask the person to do that step.',
  );
}

/** `[::ffff:c000:207]` reaches the same server as 192.0.2.7. */
function mappedIpv4Of(url: URL): string[] {
  const [, high, low] = /^\[::ffff:([\da-f]+):([\da-f]+)\]$/.exec(url.hostname) ?? [];
  return high && low ? [new URL(`http://0x${high}${low.padStart(4, '0')}`).hostname] : [];
}
