import { BridgeError } from '../protocol/errors.ts';
import { formatNetwork, parseNetwork } from './networks.ts';
import { type HiddenOrigin, hostOf, mergeHiddenOrigins, parseUrl } from './origins.ts';

const DEFAULT_PORTS = ['', '80', '443'];
const HOST_NAME = /^(?:[a-z0-9_-]+\.)*[a-z0-9_-]+$|^\[[0-9a-f:]+\]$/;
const ENTRY = /^((?:[a-z][a-z0-9+.-]*|\*):\/\/)?([^/?#\\]*)(.*)$/is;

/** A value in a query may be the address of another site, as in `?next=https://example.org/`. */
const QUERY_VALUE = /[?&#][\w.%[\]-]+=(?:https?:\/\/)?(?:[\p{L}\p{N}_.~%/@+-]|:(?=\d))*/gu;
const WORD = /[\p{L}\p{N}_.-]+/gu;
const LIKE_A_HOST = /[^.]\.(?:\p{L}{2,}|xn--[\w-]+)\.?$|(?:^|\D)\d+(?:\.\d+){3}$/u;
const LIKE_A_FILE =
  /\.(?:[sxp]?html?|php|as[ph]x?|jspa?|jsf|cfm|cgi|action|do|faces|dll|pdf|json|xml|txt|js|css|png|jpe?g)$/i;
/** A URL takes `a.example•b.example` for one name. Catalan's `l·l`, and a wide dot or hyphen, do belong to a name. */
const SEPARATOR_IN_HOST = /\.[a-z]{2,}(?![!-~。]|(?<=l)·l)[\p{P}\p{S}]/iu;
const SEPARATOR_IN_PATH = /^[^?#]*[|｜，、；]./su;

/** Reads a list of URLs, hosts or networks, separated by semicolons, commas or white space. */
export function parseHiddenOrigins(list: string): HiddenOrigin[] {
  const entries = list.split(/[;,\s]+/).filter(Boolean);
  return mergeHiddenOrigins(entries.map(parseHiddenOrigin));
}

/** Reads one entry. One that would hide less than it seems to name is refused. */
export function parseHiddenOrigin(entry: string): HiddenOrigin {
  const [, scheme = '', authority = '', tail = ''] = ENTRY.exec(entry) ?? [];
  const network = parseNetwork(`${authority}${tail}`);
  // In `http://192.168.1.7/24` the number is a path.
  if (network && (!scheme || formatNetwork(network).startsWith(`${authority.replace(/[[\]]/g, '')}/`))) {
    return formatNetwork(network);
  }
  const site = parseSite(entry);
  if (isMisspeltNetwork(scheme, authority, tail, site)) {
    const remedy = 'Write an address like 192.168.1.7, and a network like 192.168.1.0/24 or fd00::/8, with no port.';
    throw refusal(entry, 'is neither an address nor a network.', remedy);
  }
  const isJoined = SEPARATOR_IN_HOST.test(authority.normalize('NFKC'));
  if (isJoined || namesSiteBeforeHost(scheme, authority) || namesSiteAfterHost(scheme, tail)) {
    const remedy = 'Put a semicolon between sites. If it is one site, write its host alone.';
    throw refusal(entry, `seems to name several sites, and would hide only ${site}.`, remedy);
  }
  return site;
}

/** The host of a URL or a host name, with its port if it has one. */
export function parseSite(entry: string): string {
  const authority = (ENTRY.exec(entry)?.[2] ?? '').replace(/^\*?\./, '').replace(/:\*$/, '');
  const url = parseUrl(`http://${authority}`);
  // A lone number parses as an IPv4 address, but is far more likely the tail of a URL that held a comma.
  // A scheme is what is left of a URL with a slip in its `://`.
  if (!url || /^(?:\d+|(?:https?|wss?):?)$/i.test(authority) || !HOST_NAME.test(hostOf(url))) {
    const remedy =
      'Write each origin like https://bank.example.org, bank.example.org or 192.168.1.0/24, with semicolons between them.';
    throw refusal(entry, 'is neither a URL nor a host name.', remedy);
  }
  return DEFAULT_PORTS.includes(url.port) ? hostOf(url) : `${hostOf(url)}:${url.port}`;
}

/** A URL reads `192.168.1` as 192.168.0.1, `010` as 8, and `192.168.1.1-50` or `192.168.1.x` as a name. */
function isMisspeltNetwork(scheme: string, authority: string, tail: string, site: string): boolean {
  if (/^\d+(?:\.\d+){2}\.(?:x+|\d+[-_][\d._-]+)(?::\d+)?$/.test(site)) return true;
  const host = site.replace(/:\d+$/, '');
  if (!/^[\d.]+$|^\[/.test(host)) return false;
  const decimal = /^(\d+(?:\.\d+)+)\.?(?::\d+)?$/.exec(authority)?.[1]?.split('.').map(Number).join('.');
  if (decimal && decimal !== host && decimal !== '127.1') return true;
  return !scheme && /^[/\\]\d{1,3}(?![\w-])/.test(tail);
}

/** `a.example+https://b.example` has a site for a scheme, and `a.example@b.example` one for a user. */
function namesSiteBeforeHost(scheme: string, authority: string): boolean {
  const user = authority.slice(0, Math.max(0, authority.lastIndexOf('@')));
  return scheme.includes('.') || (user.includes('.') && !/^[^:]+:\d*[^\d@]/.test(user));
}

function namesSiteAfterHost(scheme: string, tail: string): boolean {
  const rest = tail.replace(QUERY_VALUE, '?');
  if (/:\/\/|\\[nrt]/.test(rest) || SEPARATOR_IN_PATH.test(rest)) return true;
  return [...rest.matchAll(WORD)].some(({ 0: word, index }) => {
    if (!LIKE_A_HOST.test(word) || LIKE_A_FILE.test(word)) return false;
    // A step of a path may have a dot. Only `a.example/b.example` is as likely to be two sites.
    const isStep = /(?<!\/)\/[@~]?$/.test(rest.slice(Math.max(0, index - 3), index));
    return !isStep || (!scheme && index <= 2);
  });
}

function refusal(entry: string, cause: string, remedy: string): BridgeError {
  return new BridgeError('bad_url', `${JSON.stringify(entry.slice(0, 200))} ${cause}`, remedy);
}
