import type { BrowserContext, Page } from 'playwright-core';
import { untilAborted, within } from '../async/waiting.ts';
import type { CdpBrowser, CdpClient } from '../debugger/cdp-browser.ts';
import type { GuardSession } from '../link/guard-session.ts';
import type { KnownSecrets } from '../policy/masks/known.ts';
import { BridgeError, messageOf } from '../protocol/errors.ts';
import { describeProblem } from '../system/stored-data.ts';
import { followCallScopes } from './call-scope.ts';
import { Collector } from './collector.ts';
import { type Backend, type Context, loadPlaywright, type ResponseClass, type Tab } from './internals.ts';
import { searchOnlyMasked } from './masked-search.ts';
import { type PageOptions, playwrightConfig } from './options.ts';
import { PageView } from './page-view.ts';
import { findAgainAfterRecovery, keepRefsUnique, type RefPrefixes } from './refs.ts';
import { settleAfterActions, settleScript } from './settle.ts';
import { Transport } from './transport.ts';

const ATTACH_MS = 10_000;

export interface PagesOptions extends PageOptions {
  /** Playwright wants a working folder. It is given the file area, and writes nothing there. */
  folder: string;
  refPrefixes: RefPrefixes;
  onCommandError: CdpClient['onError'];
}

export interface PageCall {
  tool: string;
  args: Record<string, unknown>;
  signal: AbortSignal;
  /** The real path of a file that the agent names, or a refusal. */
  pathOfInput(name: string): Promise<string>;
}

/** Playwright MCP over one guard session. Each call names its tab: Playwright's own idea of the current one is unused. */
export class Pages {
  private readonly views = new Map<number, PageView>();

  private constructor(
    private readonly transport: Transport,
    private readonly browserContext: BrowserContext,
    private readonly mcp: { backend: Backend; context: Context; Response: ResponseClass },
    private readonly options: PagesOptions,
  ) {}

  static preload(): void {
    loadPlaywright();
  }

  static async open(guard: GuardSession, options: PagesOptions): Promise<Pages> {
    const { inprocess, tools } = loadPlaywright();
    // Playwright would write console entries to a file, unmasked. Each view collects its own instead.
    tools.Tab.prototype._handleConsoleMessage = () => undefined;
    const transport = new Transport(
      guard,
      options.onCommandError,
      options.settleMs === undefined ? settleScript() : undefined,
    );
    const connecting = { noDefaults: true, isLocal: true, artifactsDir: options.folder };
    const [browserContext] = (await inprocess.playwright.chromium.connectOverCDP(transport, connecting)).contexts();
    if (!browserContext) throw new Error('Playwright gave no browser context.');
    followCallScopes(browserContext);

    // The context and the response class are not exported; a tool is handed both.
    let handed: { context: Context; Response: ResponseClass } | undefined;
    const backend = new tools.BrowserBackend(playwrightConfig(options), browserContext, [
      {
        schema: { name: 'probe', inputSchema: { parse: () => ({}) } },
        async handle(context, _params, response) {
          handed = { context, Response: response.constructor as ResponseClass };
          await context.ensureBrowserContext();
        },
      },
    ]);
    await backend.initialize({ cwd: options.folder });
    await backend.callTool('probe');
    if (!handed) throw new Error('Playwright MCP did not start.');
    return new Pages(transport, browserContext, { backend, ...handed }, options);
  }

  /** Gives the tab's page, attaching to it first unless it is attached. One attachment runs at a time. */
  async view(tabId: number, signal: AbortSignal): Promise<PageView> {
    for (const [id, view] of this.views)
      if (view.tab.page.isClosed() || !this.browser.attachedTab(id)) this.views.delete(id);
    const view = this.views.get(tabId) ?? new PageView(await this.attach(tabId, signal), this.options);
    this.views.set(tabId, view);
    this.transport.secretFields.learnValues(tabId);
    return view;
  }

  /** Runs one of Playwright MCP's tools in that tab and in no other. A failure of the page is part of the answer. */
  async call({ tab }: PageView, { tool: name, args, signal, pathOfInput }: PageCall): Promise<Collector> {
    const tool = loadPlaywright().tools.browserTools.find(({ schema }) => schema.name === name);
    if (!tool) throw new Error(`Playwright MCP has no tool ${name}.`);
    let params: Record<string, unknown>;
    try {
      params = tool.schema.inputSchema.parse(args);
    } catch (error) {
      const cause = `Invalid arguments for ${name}: ${describeProblem(error)}`;
      throw new BridgeError('bad_usage', cause, "Correct them against the tool's input schema.");
    }

    const { context, Response } = this.mcp;
    const derive = (overrides: object): Context => Object.assign(Object.create(context), overrides);
    const withoutTabs = derive({ currentTab: () => undefined, tabs: () => [] });
    const { tab: used, params: usedParams } = searchOnlyMasked(name, { tab, params }, this.knownSecrets);
    const inThisTab = derive({ currentTab: () => used, currentTabOrDie: () => used, ensureTab: async () => used });
    const secretTexts = await this.transport.secretFields.textsFor(tab, name, params);
    const collector = new Collector(new Response(withoutTabs, name, params), pathOfInput, secretTexts);
    try {
      await tool.handle(inThisTab, usedParams, collector, signal);
    } catch (error) {
      if (error instanceof BridgeError) throw error;
      collector.addError(messageOf(error));
    } finally {
      context.drainPendingUnhandledRejections();
      await collector.finish();
    }
    return collector;
  }

  get browser(): CdpBrowser {
    return this.transport.browser;
  }

  get knownSecrets(): KnownSecrets {
    return this.transport.secretFields.known;
  }

  async close(): Promise<void> {
    await this.mcp.backend.dispose();
    this.transport.close();
  }

  private async attach(tabId: number, signal: AbortSignal): Promise<Tab> {
    let onPage: (page: Page) => void = () => undefined;
    const appeared = new Promise<Page>((resolve) => {
      onPage = resolve;
    });
    const onTimeout = () =>
      new BridgeError(
        'tab_unresponsive',
        'That tab does not answer: it is hung, or shows a dialog.',
        'Open its URL in a new tab.',
      );
    try {
      return await within({ ms: ATTACH_MS, signal, onTimeout }, async (attaching) => {
        await this.transport.browser.attach(tabId, attaching);
        const failed = this.browser.attachedTab(tabId)?.failed;
        this.browserContext.once('page', onPage);
        const tab = loadPlaywright().tools.Tab.forPage(await (failed ? untilAborted(appeared, failed) : appeared));
        if (!tab || tab.page.isClosed())
          throw new BridgeError('no_tab', 'That tab closed.', 'List the tabs and choose another.');
        keepRefsUnique(tab.page, this.options.refPrefixes);
        findAgainAfterRecovery(tab, this.transport.browser.attachedTab(tabId));
        await tab.waitForInitialized();
        if (this.options.settleMs === undefined) settleAfterActions(tab);
        return tab;
      });
    } catch (error) {
      // So that its page cannot appear later and pass for the next tab's.
      this.transport.browser.forget(tabId);
      throw error;
    } finally {
      this.browserContext.off('page', onPage);
    }
  }
}
