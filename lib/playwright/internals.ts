import { createRequire } from 'node:module';
import { join } from 'node:path';
import type {
  BrowserContext,
  BrowserType,
  ElementHandle,
  FileChooser,
  Frame,
  Locator,
  Page,
  Request,
} from 'playwright-core';
import { noting } from '../async/catching.ts';
import { BridgeError } from '../protocol/errors.ts';
import { requireCompiled } from '../system/code-cache.ts';
import { PACKAGE_ROOT } from '../system/package.ts';

/**
 * The one file that uses Playwright's private parts. They have no types, and any release may move them. So each is
 * reached through `checked`, which throws if it is missing, and test/playwright/internals.test.js holds what it does.
 *
 * 1. The bundle: Playwright and its MCP tools.
 * 2. A backend, which runs those tools, and its tab for each page.
 * 3. The connection between Playwright's client and its server, which are both in this process.
 * 4. The server's frames and their isolated worlds.
 */

type Kinds<T> = Record<keyof T, 'function' | 'object' | 'number' | 'string'>;

/** The type makes a caller list every member that it can then use. */
function checked<T>(name: string, owner: unknown, members: Kinds<T>): T {
  for (const [member, kind] of Object.entries(members)) {
    const value = Reflect.get(Object(owner), member);
    if (value === null || typeof value !== kind) throw playwrightDiffers(`it has no ${name}.${member}`);
  }
  return owner as T;
}

export function playwrightDiffers(how: string): BridgeError {
  return new BridgeError(
    'version_mismatch',
    `The installed Playwright is not the one that the bridge was made for: ${how}. Pages cannot be shown safely.`,
    "Ask the person to run ./install.sh in browser-bridge's folder, which puts the right one back.",
  );
}

// 1. The bundle

interface RawTool {
  schema: { name: string; inputSchema: { parse(args: unknown): Params } };
  handle(context: object, params: Params, response: object, signal?: AbortSignal): Promise<void>;
}

interface Core {
  inprocess: object;
  tools: object;
}

interface Tools {
  browserTools: RawTool[];
  Tab: { prototype: object };
  BrowserBackend: new (config: object, context: BrowserContext, tools: RawTool[]) => object;
}

export type Params = Record<string, unknown>;

/** Loading is most of a session's start, so it is done only when there is page work. Node keeps what was loaded. */
export function loadPlaywright(): void {
  loadCore();
}

export function chromium(): BrowserType {
  const { playwright } = checked<{ playwright: object }>('inprocess', loadCore().inprocess, { playwright: 'object' });
  return checked<{ chromium: BrowserType }>('playwright', playwright, { chromium: 'object' }).chromium;
}

export function mimeTypeOf(path: string): string | undefined {
  const { mime } = checked<{ mime: object }>('utilsBundle', loadBundle('utilsBundle'), { mime: 'object' });
  return (
    checked<{ getType(path: string): string | null }>('mime', mime, { getType: 'function' }).getType(path) ?? undefined
  );
}

function loadTools(): Tools {
  return checked<Tools>('tools', loadCore().tools, {
    browserTools: 'object',
    Tab: 'function',
    BrowserBackend: 'function',
  });
}

function loadCore(): Core {
  // The core requires it, and would not find the compiled code.
  loadBundle('utilsBundle');
  return checked<Core>('coreBundle', loadBundle('coreBundle'), { inprocess: 'object', tools: 'object' });
}

function loadBundle(name: string): unknown {
  const file = createRequire(import.meta.url).resolve(`playwright-core/lib/${name}`);
  return requireCompiled(file, join(PACKAGE_ROOT, 'dist/compiled', name));
}

// 2. The backend and its tabs

/** Turns what a tool did into code, in the language that the session chose. */
export interface CodeWriter {
  addCode(code: string): void;
  addAction(action: object): void;
  render(): Promise<{ language: string; text: string } | undefined>;
}

/** What a tool finds when it asks its tab for these. */
export interface TabSources {
  /** Given only to a tool that needs no more of the page than this. */
  page?: Pick<Page, 'ariaSnapshot'>;
  requests(all?: boolean): Promise<{ index: number; request: Request }[]>;
  request(index: number): Promise<Request | undefined>;
  consoleMessages(level: string, all?: boolean): Promise<string[]>;
  consoleMessageCount(all?: boolean): Promise<ConsoleCounts>;
}

export interface ConsoleCounts {
  total: number;
  errors: number;
  warnings: number;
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

interface Recorders {
  _handleConsoleMessage(message: unknown): void;
  _addRequest(request: unknown): void;
  _addLogEntry(entry: unknown): void;
}

/** A tab would write console entries to a file, unmasked, and would keep every request. The bridge has its own lists. */
function silenceTabs(): void {
  const ignore = () => undefined;
  const silent: Recorders = { _handleConsoleMessage: ignore, _addRequest: ignore, _addLogEntry: ignore };
  const members = { _handleConsoleMessage: 'function', _addRequest: 'function', _addLogEntry: 'function' } as const;
  Object.assign(checked<Recorders>('Tab', loadTools().Tab.prototype, members), silent);
}

export interface ModalState {
  type: 'dialog' | 'fileChooser';
  description: string;
  clearedBy: { tool: string };
  fileChooser?: FileChooser;
}

export interface TabHeader {
  title: string;
  url: string;
  changed: boolean;
  mainDocumentStatus?: { status: number; statusText: string };
  console: ConsoleCounts;
}

interface RawTab extends Omit<TabSources, 'page'> {
  waitForInitialized(): Promise<void>;
  modalStates(): ModalState[];
  clearModalState(state: ModalState): void;
  headerSnapshot(): Promise<TabHeader>;
  targetLocators(targets: { target: string }[]): Promise<{ locator: Locator }[]>;
  waitForCompletion(action: () => Promise<void>): Promise<void>;
  _raceAgainstModalStates(action: () => Promise<void>): Promise<unknown>;
  _handleConsoleMessage(message: unknown): void;
}

function rawTabOf(page: Page): RawTab {
  const tabs = checked<{ forPage(page: Page): unknown }>('Tab', loadTools().Tab, { forPage: 'function' });
  return checked<RawTab>('Tab', tabs.forPage(page), {
    waitForInitialized: 'function',
    modalStates: 'function',
    clearModalState: 'function',
    headerSnapshot: 'function',
    targetLocators: 'function',
    waitForCompletion: 'function',
    requests: 'function',
    request: 'function',
    consoleMessages: 'function',
    consoleMessageCount: 'function',
    _raceAgainstModalStates: 'function',
    _handleConsoleMessage: 'function',
  });
}

/** Playwright MCP's tab for a page: its dialogs, its look-ups and its wait after an action. */
export class McpTab {
  private readonly raw: RawTab;

  constructor(readonly page: Page) {
    this.raw = rawTabOf(page);
    this.requireSilenced();
  }

  initialized(): Promise<void> {
    return this.raw.waitForInitialized();
  }

  modals(): ModalState[] {
    return this.raw.modalStates();
  }

  clearModal(state: ModalState): void {
    this.raw.clearModalState(state);
  }

  /** A page that shows a dialog runs no script. Gives undefined as soon as a dialog or a file chooser is open. */
  async untilModal<T>(work: () => Promise<T>): Promise<T | undefined> {
    let result: T | undefined;
    await this.raw._raceAgainstModalStates(async () => {
      result = await work();
    });
    return result;
  }

  header(): Promise<TabHeader> {
    return this.raw.headerSnapshot();
  }

  /** For the header's counts. */
  countConsoleWith(count: TabSources['consoleMessageCount']): void {
    this.raw.consoleMessageCount = count;
  }

  /** The element that a ref or a selector names. */
  async find(target: string): Promise<Locator> {
    const [found] = await this.raw.targetLocators([{ target }]);
    return checked<{ locator: Locator }>('target', found, { locator: 'object' }).locator;
  }

  /** Wraps every look-up of a ref or a selector, the tools' and `find`. */
  aroundLookUps(around: <T>(lookUp: () => Promise<T>) => Promise<T>): void {
    const lookUp = this.raw.targetLocators.bind(this.raw);
    this.raw.targetLocators = (targets) => (targets.length ? around(() => lookUp(targets)) : lookUp(targets));
  }

  /** Acts, then waits for the page as the tools do. */
  act(action: () => Promise<void>): Promise<void> {
    return this.raw.waitForCompletion(action);
  }

  actWith(act: (action: () => Promise<void>) => Promise<void>): void {
    this.raw.waitForCompletion = act;
  }

  /** The silenced method may still be there while another does its work, so an error is sent down the real path. */
  private requireSilenced(): void {
    let isHeard = false;
    this.raw._handleConsoleMessage = () => {
      isHeard = true;
    };
    checked<{ emit(event: string, error: Error): void }>('Page', this.page, { emit: 'function' }).emit(
      'pageerror',
      new Error('probe'),
    );
    if (!isHeard) throw playwrightDiffers('its console entries bypass Tab._handleConsoleMessage');
  }
}

// 3. The connection between client and server

export interface ServerRequest {
  method: string;
  signal: AbortSignal | undefined;
  send(signal: AbortSignal | undefined): Promise<unknown>;
}

interface Connection {
  sendMessageToServer(
    owner: object,
    method: string,
    params: object,
    options: { signal?: AbortSignal | undefined },
  ): Promise<unknown>;
  toImpl(client: object): unknown;
}

interface Dispatcher {
  _object: object;
  _dispose(reason: 'gc'): void;
}

/** Requests that only tidy up or annotate another. */
const HOUSEKEEPING = ['dispose', '__waitInfo__'];
const intercepted = new WeakSet<Connection>();

/** Every request of the client passes through `intercept`. A process has one connection, so later calls add nothing. */
export function interceptRequests(
  client: BrowserContext,
  intercept: (request: ServerRequest) => Promise<unknown>,
): void {
  const connection = connectionOf(client);
  if (intercepted.has(connection)) return;
  intercepted.add(connection);
  const send = connection.sendMessageToServer.bind(connection);
  connection.sendMessageToServer = (owner, method, params, options) => {
    if (HOUSEKEEPING.includes(method)) return send(owner, method, params, options);
    return intercept({
      method,
      signal: options.signal,
      send: (signal) => send(owner, method, params, { ...options, signal }),
    });
  };
}

/**
 * Lets go of a request, a frame or the like on both sides, which Playwright keeps until its page closes. What the
 * client's object says of itself can still be read. Nothing is sent to the browser.
 */
export function release(client: object): void {
  dispatcherOf(client)?._dispose('gc');
}

/** Public events do not tell a new document from a new address for the same one. */
export function onNewDocument(frame: Frame, listener: () => void): void {
  type Channel = { on(event: 'navigated', listener: (event: { newDocument?: object; error?: string }) => void): void };
  const { _channel } = checked<{ _channel: object }>('Frame', frame, { _channel: 'object' });
  checked<Channel>('Frame._channel', _channel, { on: 'function' }).on('navigated', ({ newDocument, error }) => {
    if (newDocument && !error) listener();
  });
}

/** The server's table, oldest first, of requests whose raw headers it waits for. For some they never come. */
export function awaitedHeadersOf(page: Page): Map<string, unknown> {
  const path = ['delegate', '_networkManager', '_responseExtraInfoTracker', '_requests'];
  const step = (owner: unknown, member: string) =>
    checked<Record<string, object>>('server Page…', owner, { [member]: 'object' })[member];
  const table = path.reduce(step, serverObjectOf(page));
  if (!(table instanceof Map)) throw playwrightDiffers('it awaits headers in another way');
  return table;
}

function connectionOf(client: object): Connection {
  const { _connection } = checked<{ _connection: object }>('ChannelOwner', client, { _connection: 'object' });
  return checked<Connection>('Connection', _connection, { sendMessageToServer: 'function', toImpl: 'function' });
}

function dispatchersOf(client: object): Map<unknown, object> {
  const connection = connectionOf(client);
  type Server = { _dispatcherByGuid: Map<unknown, object> };
  return checked<Server>('DispatcherConnection', connection.toImpl(connection), { _dispatcherByGuid: 'object' })
    ._dispatcherByGuid;
}

/** Undefined once the object has been let go, or its page has closed. */
function dispatcherOf(client: object): Dispatcher | undefined {
  const { _guid } = checked<{ _guid: string }>('ChannelOwner', client, { _guid: 'string' });
  const dispatcher = dispatchersOf(client).get(_guid);
  return dispatcher && checked<Dispatcher>('Dispatcher', dispatcher, { _object: 'object', _dispose: 'function' });
}

function serverObjectOf(client: object): object {
  const dispatcher = dispatcherOf(client);
  if (!dispatcher) throw new Error('The page or its frame has been closed.');
  return dispatcher._object;
}

// 4. Frames and their isolated worlds

/** The script context in which Playwright reads one document. The page neither shares nor sees its prototypes. */
export interface World {
  readonly isMainFrame: boolean;
  /** False once its frame shows another document, or is gone. */
  isCurrent(): boolean;
  evaluate(expression: string): Promise<unknown>;
}

export interface WorldWatcher {
  /** Hears of each world before Playwright evaluates anything in it. */
  onWorld(world: World): void;
  /** Runs ahead of the script with which Playwright finds and describes elements. If it throws, that never runs. */
  prelude: string;
  /** Playwright is about to use that script. */
  onUse(): void;
  /** The number in a document's refs: 3 for f3e1. */
  takeRefPrefix(isMainFrame: boolean): number;
  /** A world could not be watched. */
  onFailure(error: unknown): void;
}

export interface FrameState {
  url: string;
  world: World | undefined;
}

interface ScriptHandle {
  evaluate<T>(read: (script: { _frameSeq: unknown; _hitTargetInterceptor: unknown }) => T): Promise<T>;
}

interface ServerContext {
  injectedScript(): Promise<ScriptHandle>;
  rawEvaluateHandle(source: string): Promise<ScriptHandle>;
  rawEvaluateJSON(source: string): Promise<unknown>;
  evaluateExpression(source: string, options: { isFunction: true }, argument: unknown): Promise<unknown>;
}

interface ServerFrame {
  seq: number;
  url(): string;
  parentFrame(): object | null;
  utilityContext(): Promise<object>;
  existingContext(world: string): object | null;
  contextCreated(world: string, context: object): void;
}

interface FrameManager {
  frames(): object[];
  frameAttached(frameId: string, parentId: string | null): object;
  _allocateFrameSeq(): number;
}

const ISOLATED = 'utility';
const NO_REFS_YET = -1;

/**
 * Call it before anything reads the page. It follows the worlds that Playwright itself takes for its own, whatever
 * it calls them in the browser. Gives a function that lists the page's frames as they are then.
 */
export function watchWorlds(page: Page, watcher: WorldWatcher): () => FrameState[] {
  const { frameManager } = checked<{ frameManager: object }>('server Page', serverObjectOf(page), {
    frameManager: 'object',
  });
  const manager = checked<FrameManager>('FrameManager', frameManager, {
    frames: 'function',
    frameAttached: 'function',
    _allocateFrameSeq: 'function',
  });
  const worlds = new WeakMap<object, World>();
  const watched = new WeakSet<object>();

  const adopt = (frame: ServerFrame, context: object) => {
    const own = asContext(context);
    prepareInjection(frame, own, watcher);
    const world: World = {
      isMainFrame: !frame.parentFrame(),
      isCurrent: () =>
        !page.isClosed() && frame.existingContext(ISOLATED) === context && manager.frames().includes(frame),
      evaluate: (expression) => own.rawEvaluateJSON(expression),
    };
    worlds.set(context, world);
    watcher.onWorld(world);
  };
  const watch = (given: object) => {
    if (watched.has(given)) return given;
    watched.add(given);
    const frame = asFrame(given);
    const created = frame.contextCreated.bind(frame);
    frame.seq = NO_REFS_YET;
    frame.contextCreated = (kind, context) => {
      created(kind, context);
      try {
        if (kind === ISOLATED) adopt(frame, context);
      } catch (error) {
        watcher.onFailure(error);
      }
    };
    const present = frame.existingContext(ISOLATED);
    if (present) adopt(frame, present);
    // Whichever world Playwright itself comes to use must be one that was seen here.
    frame
      .utilityContext()
      .then(
        (context) =>
          worlds.has(context) || watcher.onFailure(playwrightDiffers('its isolated worlds come another way')),
        noting("waiting for a frame's world"),
      );
    return frame;
  };

  const attach = manager.frameAttached.bind(manager);
  manager._allocateFrameSeq = () => NO_REFS_YET;
  manager.frameAttached = (frameId, parentId) => watch(attach(frameId, parentId));
  for (const frame of manager.frames()) watch(frame);
  return () =>
    manager
      .frames()
      .map(asFrame)
      .map((frame) => {
        const context = frame.existingContext(ISOLATED);
        return { url: frame.url(), world: context ? worlds.get(context) : undefined };
      });
}

/** A selector that names such an engine, as `_react` is, would run whole in the page's own world, which has no masks. */
export function dropMainWorldSelectors(page: Page): void {
  const { browserContext } = checked<{ browserContext: object }>('server Page', serverObjectOf(page), {
    browserContext: 'object',
  });
  const context = checked<{ selectors(): object }>('server BrowserContext', browserContext, { selectors: 'function' });
  type Selectors = Record<'_builtinEngines' | '_builtinEnginesInMainWorld', Set<string>>;
  const selectors = checked<Selectors>('Selectors', context.selectors(), {
    _builtinEngines: 'object',
    _builtinEnginesInMainWorld: 'object',
  });
  for (const name of selectors._builtinEnginesInMainWorld) selectors._builtinEngines.delete(name);
}

/** Calls a function in the isolated world of a frame or of an element. An element is passed ahead of the arguments. */
export async function callIsolated(
  where: { frame: Frame } | { element: ElementHandle },
  source: string,
  args: unknown[],
): Promise<unknown> {
  const element = 'element' in where ? serverObjectOf(where.element) : undefined;
  const frame =
    'frame' in where
      ? serverObjectOf(where.frame)
      : checked<{ _frame: object }>('ElementHandle', element, { _frame: 'object' })._frame;
  const context = asContext(await asFrame(frame).utilityContext());
  return context.evaluateExpression(
    `(args) => (${source})(...args)`,
    { isFunction: true },
    element ? [element, ...args] : args,
  );
}

/** The script holds the document's refs. It is kept in its world, so that they outlive an attachment. */
function prepareInjection(frame: ServerFrame, context: ServerContext, watcher: WorldWatcher): void {
  const inject = context.injectedScript.bind(context);
  const evaluate = context.rawEvaluateHandle.bind(context);
  const injectOnce = async () => {
    const { seq } = frame;
    let hasPrelude = false;
    frame.seq = watcher.takeRefPrefix(!frame.parentFrame());
    context.rawEvaluateHandle = (source) => {
      hasPrelude = true;
      return evaluate(`${watcher.prelude}; globalThis[Symbol.for('injectedScript')] ??= ${source}`);
    };
    const injecting = inject();
    context.rawEvaluateHandle = evaluate;
    frame.seq = seq;
    const handle = await injecting;
    const prefix = await handle.evaluate((script) => {
      // Left by a click that was interrupted, it would swallow the next one.
      script._hitTargetInterceptor = undefined;
      return script._frameSeq;
    });
    if (!hasPrelude || typeof prefix !== 'number') {
      const error = playwrightDiffers('it puts its script into a page in another way');
      watcher.onFailure(error);
      throw error;
    }
    frame.seq = prefix;
    return handle;
  };
  let injected: Promise<ScriptHandle> | undefined;
  context.injectedScript = () => {
    watcher.onUse();
    injected ??= injectOnce();
    return injected;
  };
}

function asFrame(frame: object): ServerFrame {
  return checked<ServerFrame>('server Frame', frame, {
    seq: 'number',
    url: 'function',
    parentFrame: 'function',
    utilityContext: 'function',
    existingContext: 'function',
    contextCreated: 'function',
  });
}

function asContext(context: object): ServerContext {
  return checked<ServerContext>('FrameExecutionContext', context, {
    injectedScript: 'function',
    rawEvaluateHandle: 'function',
    rawEvaluateJSON: 'function',
    evaluateExpression: 'function',
  });
}
