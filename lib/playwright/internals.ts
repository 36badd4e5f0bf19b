import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { BrowserContext, BrowserType, FileChooser, Locator, Page, Request } from 'playwright-core';
import { requireCompiled } from '../system/code-cache.ts';
import { PACKAGE_ROOT } from '../system/package.ts';

/** The parts of the pinned Playwright MCP that the adapter uses. They have no types, and the next release may move them. */

export interface ModalState {
  type: 'dialog' | 'fileChooser';
  description: string;
  clearedBy: { tool: string };
  fileChooser?: FileChooser;
}

export interface ConsoleEntry {
  type: string;
  timestamp: number;
  toString(): string;
}

export interface TabHeader {
  title: string;
  url: string;
  changed: boolean;
  mainDocumentStatus?: { status: number; statusText: string };
  console: { errors: number; warnings: number };
}

export interface Tab {
  page: Page;
  crashed: boolean;
  actionTimeoutOptions: { timeout: number };
  waitForInitialized(): Promise<void>;
  modalStates(): ModalState[];
  clearModalState(state: ModalState): void;
  headerSnapshot(): Promise<TabHeader>;
  requests(all?: boolean): Promise<{ index: number; request: Request }[]>;
  targetLocators(params: unknown[]): Promise<unknown[]>;
  targetLocator(params: {
    target: string;
    element?: string | undefined;
  }): Promise<{ locator: Locator; resolved: string }>;
  waitForCompletion(action: () => Promise<void>): Promise<void>;
  captureSnapshot(
    root: Locator | undefined,
    depth: number | undefined,
    boxes: boolean | undefined,
    relativeTo: undefined,
    format: 'text' | 'none',
  ): Promise<{ ariaSnapshot: string; modalStates: ModalState[] }>;
  _raceAgainstModalStates(action: () => Promise<void>): Promise<unknown>;
  _handleConsoleMessage(message: ConsoleEntry): void;
}

export interface Context {
  config: object;
  options: object;
  ensureBrowserContext(): Promise<unknown>;
  drainPendingUnhandledRejections(): unknown[];
}

export interface Response {
  addCode(code: string): void;
  addAction(action: unknown): void;
  _build(): Promise<{ title: string; content: string[]; codeframe?: string }[]>;
}
export type ResponseClass = new (context: object, tool: string, args: object) => Response;

export interface Tool {
  schema: { name: string; inputSchema: { parse(args: unknown): Record<string, unknown> } };
  handle(context: Context, params: Record<string, unknown>, response: object, signal?: AbortSignal): Promise<void>;
}

export interface Backend {
  initialize(client: { cwd: string }): Promise<void>;
  callTool(name: string): Promise<unknown>;
  dispose(): Promise<void>;
}

interface Bundle {
  inprocess: { playwright: { chromium: BrowserType } };
  tools: {
    browserTools: Tool[];
    Tab: { prototype: Tab; forPage(page: Page): Tab | undefined };
    BrowserBackend: new (config: object, context: BrowserContext, tools: Tool[]) => Backend;
  };
}

let bundle: Bundle | undefined;

/** Loading is most of a session's start, so it is called only when there is page work. */
export function loadPlaywright(): Bundle {
  // The second requires the first, which must be in Node's cache of modules by then.
  bundle ??= ['utilsBundle', 'coreBundle'].map(loadBundle).at(-1) as Bundle;
  return bundle;
}

function loadBundle(name: string): unknown {
  const file = createRequire(import.meta.url).resolve(`playwright-core/lib/${name}`);
  return requireCompiled(file, join(PACKAGE_ROOT, 'dist/compiled', name));
}
