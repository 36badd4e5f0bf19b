import { stripVTControlCharacters } from 'node:util';
import { within } from '../../async/waiting.ts';
import type { PageState, PageView, SnapshotRequest } from '../../playwright/page-view.ts';
import { blockedOrigin } from '../../policy/origins.ts';
import { BridgeError, messageOf } from '../../protocol/errors.ts';
import { fromBridge, fromPage, type Outcome, type Part } from '../outcome.ts';
import type { Args, ToolCall } from '../tool.ts';
import type { Connection } from './connection.ts';
import { showSnapshot } from './snapshots.ts';

const LOOK_MS = 20_000;

export interface TabWork {
  connection: Connection;
  tabId: number;
  view: PageView;
}

export type PageOutcome = Outcome & { snapshot?: SnapshotRequest | undefined };

/** `navigates` is true for work that leaves the tab's page, and so needs nothing of it. */
type PageCall = ToolCall & { navigates?: boolean | undefined };

export function navigate(url: string, call: ToolCall): Promise<Outcome> {
  return runPlaywrightTool('browser_navigate', { url }, { ...call, navigates: true });
}

export async function runPlaywrightTool(tool: string, args: Args, call: PageCall): Promise<Outcome> {
  const { context, signal, navigates } = call;
  if (navigates) await (await context.connect(signal)).prepareToNavigate(signal);

  return inTab(call, async ({ view }) => {
    const said = await view.runTool({
      tool,
      args,
      signal,
      pathOfInput: (name) => context.files.pathOf(name),
    });
    const { code } = said;
    const hidePaths = (text: string) => text.replaceAll(`${context.files.root}/`, '');
    const parts = [
      fromPage(hidePaths(stripVTControlCharacters(said.errors.join('\n'))), 'Error'),
      fromBridge(said.notes.join('\n')),
      fromPage(said.results.join('\n')),
      ...(code ? [fromPage(hidePaths(code.text), 'Ran Playwright code', code.language)] : []),
    ];
    const failed = new BridgeError(
      'action_failed',
      `${tool} did not succeed.`,
      'Read why below, look at the page, then try another way.',
    );
    return {
      parts,
      error: said.errors.length ? failed : undefined,
      images: said.images,
      // An image that the agent gave no name is only shown.
      files: said.files.filter(({ named }) => named || !said.images.length),
      snapshot: said.errors.length ? undefined : said.snapshot,
    };
  });
}

/** Does work in the current tab, then adds what the agent should know of the page and of its other tabs. */
export async function inTab(call: PageCall, work: (tab: TabWork) => Promise<PageOutcome>): Promise<Outcome> {
  const { context, signal, navigates = false } = call;
  const connection = await context.connect(signal);
  const { tabId, view } = await connection.currentTab(signal);

  const { result, refused } = await connection.refusals.during(tabId, () =>
    connection.recovery.watch(view, { signal, navigates }, async () => {
      const { snapshot, ...done } = await work({ connection, tabId, view });
      return withPageState(done, view, snapshot?.explicit || call.snapshots !== 'none' ? snapshot : undefined, call);
    }),
  );
  let outcome =
    refused.command && result.error?.code === 'action_failed' ? { ...result, error: refused.command } : result;

  connection.guard.link.closed.throwIfAborted();
  if (refused.page) {
    // Playwright's account of it, a failed or interrupted navigation, would only mislead.
    const parts = outcome.parts.filter(({ section }) => section !== 'Error');
    outcome = { ...outcome, parts, error: blockedOrigin('The page that this led to') };
  } else if (outcome.error || view.isClosed()) {
    if (outcome.error) connection.tabs.throwIfLost();
    else outcome.parts.push(fromBridge('- The tab is gone. Select another, or navigate to open a new one.', 'Events'));
  }
  if (connection.tabsChanged) outcome.parts.push(fromPage(await connection.describeTabs('held', signal), 'Open tabs'));
  return outcome;
}

async function withPageState(
  outcome: Outcome,
  view: PageView,
  request: SnapshotRequest | undefined,
  call: ToolCall,
): Promise<Outcome> {
  const onTimeout = () =>
    new BridgeError(
      'tab_unresponsive',
      'The page does not answer. The call itself may have acted.',
      'Wait and take a snapshot, or close the tab and open another.',
    );
  let state: PageState;
  try {
    state = await within({ ms: LOOK_MS, signal: call.signal, onTimeout }, () => view.look(request));
  } catch (error) {
    if (view.isClosed()) return outcome;
    if (!request?.root || error instanceof BridgeError) throw error;
    // The target matches several elements, say, and Playwright quotes each.
    const why = fromPage(stripVTControlCharacters(messageOf(error)), 'Error');
    const failed = new BridgeError('action_failed', 'That target gave no snapshot.', 'Read why below, or use a ref.');
    return { ...outcome, parts: [...outcome.parts, why], error: failed };
  }

  const parts: Part[] = [...outcome.parts, fromPage(state.modals.join('\n'), 'Modal state')];
  const files = [...(outcome.files ?? [])];
  if (request || state.headerChanged) parts.push(fromPage(state.header.join('\n'), 'Page'));
  if (state.snapshot !== undefined) {
    if (request?.fileName) files.push({ title: 'Snapshot', name: request.fileName, named: true, data: state.snapshot });
    else parts.push(...showSnapshot(view, state.snapshot, formOf(request, call)));
  }
  if (request && state.withheld) {
    if (request.explicit) return { ...outcome, parts, url: state.url, error: state.withheld };
    // The action was done all the same.
    parts.push(fromBridge(state.withheld.toString(), 'Snapshot'));
  }
  const { entries, omitted } = state.console;
  if (entries.length && call.session.access.current().permissions.includes('console')) {
    const earlier = omitted ? ` (${omitted} earlier ones are left out: see browser_console_messages)` : '';
    parts.push(fromBridge(`- New console entries${earlier}:`, 'Events'), fromPage(entries.join('\n'), 'Events'));
  }
  return { ...outcome, parts, files, url: state.url };
}

function formOf(request: SnapshotRequest | undefined, { snapshots }: ToolCall): 'diff' | 'full' | 'part' {
  if (request?.root || request?.depth !== undefined) return 'part';
  return request?.explicit || snapshots === 'full' ? 'full' : 'diff';
}
