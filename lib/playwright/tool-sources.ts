import type { KnownSecrets } from '../policy/masks/known.ts';
import { maskSecrets, maskUrls } from '../policy/masks.ts';
import { BridgeError } from '../protocol/errors.ts';
import type { Params } from './internals/bundle.ts';
import type { TabSources } from './internals/tab.ts';
import { isOfLevel, type PageHistory } from './page-history.ts';
import type { Snapshots } from './snapshot/snapshots.ts';

/** In characters. A result that is longer is cut at its end, which is where a list has its newest entries. */
const LIST_LENGTH = 300_000;
/** What a line of the request list holds besides the URL. */
const LINE_LENGTH = 60;

export interface Sources {
  sources: TabSources;
  /** The parameters to run the tool with. */
  params: Params;
  /** Once the tool has run, these say what it was not given. */
  notes: string[];
}

/**
 * What one call of a tool may read of its tab: the newest entries of the bridge's lists.
 *
 * Two tools match the agent's pattern before the result is masked, so `token=a`, `token=b`… would spell a secret out.
 * Here they search only what the agent would be shown.
 */
export function sourcesFor(
  tool: string,
  params: Params,
  tab: { snapshots: Snapshots; history: PageHistory; known: KnownSecrets },
): Sources {
  const { snapshots, history, known } = tab;
  const notes: string[] = [];
  const filter = params.filter ? new RegExp(String(params.filter)) : undefined;

  const newest = <T>(what: string, entries: T[], dropped: number, lengthOf: (entry: T) => number): T[] => {
    const shown = params.filename ? entries : newestWithin(LIST_LENGTH, entries, lengthOf);
    const unshown = entries.length - shown.length;
    if (dropped) notes.push(`Left out: ${dropped} older ${what}, which the session no longer keeps.`);
    if (unshown) notes.push(`Left out: ${unshown} older ${what}, which do not fit. Give a filename to save them too.`);
    return shown;
  };

  const sources: TabSources = {
    async requests(all) {
      const { entries, dropped } = history.requests.list(all);
      const matching = entries
        .map(({ index, item }) => ({ index, request: item }))
        .filter(({ request }) => !filter || filter.test(maskSecrets(known.mask(request.url(), 'secrets'))));
      return newest('requests', matching, dropped, ({ request }) => request.url().length + LINE_LENGTH);
    },
    async request(index) {
      if (!history.requests.hasDropped(index)) return history.requests.at(index);
      const remedy = 'List the requests to see those that it has, or make the request again.';
      throw new BridgeError('not_found', `The session no longer keeps request ${index}.`, remedy);
    },
    async consoleMessages(level, all) {
      const { entries, dropped } = history.console(all);
      const texts = entries.filter((entry) => isOfLevel(entry, level)).map(({ text }) => text);
      return newest('console entries', texts, dropped, (text) => text.length + 1);
    },
    consoleMessageCount: async (all) => history.countConsole(all),
  };
  if (tool === 'browser_find') {
    const ariaSnapshot = async () => {
      const snapshot = await snapshots.take({ seenOnly: true });
      notes.push(...snapshot.notes);
      return maskUrls(known.mask(snapshot.text, 'urls'));
    };
    sources.page = { ariaSnapshot };
  }
  return { sources, params: { ...params, filter: undefined }, notes };
}

/** The last entry is given however long it is. */
function newestWithin<T>(length: number, entries: T[], lengthOf: (entry: T) => number): T[] {
  let left = length;
  const tooOld = entries.findLastIndex((entry) => {
    left -= lengthOf(entry);
    return left < 0;
  });
  return entries.slice(Math.min(tooOld + 1, entries.length - 1));
}
