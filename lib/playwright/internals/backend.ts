/** The backend, which runs Playwright MCP's tools. */
import type { BrowserContext } from 'playwright-core';
import { loadTools, type Params, type RawTool } from './bundle.ts';
import { checked, playwrightDiffers } from './checked.ts';
import { type McpTab, rawTabOf, silenceTabs, type TabSources } from './tab.ts';

/** Turns what a tool did into code, in the language that the session chose. */
export interface CodeWriter {
  addCode(code: string): void;
  addAction(action: object): void;
  render(): Promise<{ language: string; text: string } | undefined>;
}

export interface ToolRun {
  tab: McpTab;
  sources: TabSources;
  params: Params;
  /** Stands in for Playwright's response. */
  response: object;
  signal: AbortSignal;
}

interface RawContext {
  currentTab(): unknown;
  currentTabOrDie(): unknown;
  ensureTab(): Promise<unknown>;
  tabs(): unknown[];
  ensureBrowserContext(): Promise<unknown>;
  drainPendingUnhandledRejections(): unknown[];
}

interface RawResponse {
  addCode(code: string): void;
  addAction(action: object): void;
  _build(): Promise<{ content: string[]; codeframe?: string }[]>;
}
type ResponseClass = new (context: object, tool: string, args: object) => object;

interface RawBackend {
  initialize(client: { cwd: string }): Promise<void>;
  callTool(name: string): Promise<unknown>;
  dispose(): Promise<void>;
}

/** Playwright MCP's tools over one browser context. */
export class Backend {
  private constructor(
    private readonly raw: RawBackend,
    private readonly context: RawContext,
    private readonly Response: ResponseClass,
  ) {}

  static async start(browserContext: BrowserContext, config: object, folder: string): Promise<Backend> {
    silenceTabs();
    // The context and the response's class are not exported, but a tool is handed both.
    let handed: { context: object; Response: ResponseClass } | undefined;
    const probe: RawTool = {
      schema: { name: 'probe', inputSchema: { parse: () => ({}) } },
      async handle(context, _params, response) {
        handed = { context, Response: response.constructor as ResponseClass };
      },
    };
    const raw = checked<RawBackend>(
      'BrowserBackend',
      new (loadTools().BrowserBackend)(config, browserContext, [probe]),
      {
        initialize: 'function',
        callTool: 'function',
        dispose: 'function',
      },
    );
    await raw.initialize({ cwd: folder });
    await raw.callTool('probe');
    if (!handed) throw playwrightDiffers('its backend runs no tool');
    const context = checked<RawContext>('Context', handed.context, {
      currentTab: 'function',
      currentTabOrDie: 'function',
      ensureTab: 'function',
      tabs: 'function',
      ensureBrowserContext: 'function',
      drainPendingUnhandledRejections: 'function',
    });
    await context.ensureBrowserContext();
    return new Backend(raw, context, handed.Response);
  }

  /** Throws the schema's own error for arguments that do not fit. */
  parserOf(tool: string): (args: unknown) => Params {
    const { inputSchema } = toolNamed(tool).schema;
    const schema = checked<typeof inputSchema>('inputSchema', inputSchema, { parse: 'function' });
    return (args) => schema.parse(args);
  }

  codeWriter(tool: string, params: Params): CodeWriter {
    // With no tabs to describe, the code is the response's only section.
    const withoutTabs = derive(this.context, { currentTab: () => undefined, tabs: () => [] });
    const response = checked<RawResponse>('Response', new this.Response(withoutTabs, tool, params), {
      addCode: 'function',
      addAction: 'function',
      _build: 'function',
    });
    return {
      addCode: (code) => response.addCode(code),
      addAction: (action) => response.addAction(action),
      async render() {
        const [section] = await response._build();
        return section && { language: section.codeframe ?? '', text: section.content.join('\n') };
      },
    };
  }

  /** Runs a tool in that tab and in no other: Playwright's own idea of the current one is unused. */
  async run(tool: string, { tab, sources, params, response, signal }: ToolRun): Promise<void> {
    const used = derive(rawTabOf(tab.page), sources);
    const context = derive(this.context, {
      currentTab: () => used,
      currentTabOrDie: () => used,
      ensureTab: async () => used,
    });
    try {
      await toolNamed(tool).handle(context, params, response, signal);
    } finally {
      this.context.drainPendingUnhandledRejections();
    }
  }

  dispose(): Promise<void> {
    return this.raw.dispose();
  }
}

function toolNamed(name: string): RawTool {
  const tool = loadTools().browserTools.find(({ schema }) => schema.name === name);
  return checked<RawTool>(name, tool, { schema: 'object', handle: 'function' });
}

/** Only reads are redirected. What a tool changes, such as the list of open dialogs, changes in the base. */
function derive(base: object, overrides: object): object {
  return new Proxy(base, {
    get: (_, member, derived) => Reflect.get(Object.hasOwn(overrides, member) ? overrides : base, member, derived),
  });
}
