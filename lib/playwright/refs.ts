import type { Page } from 'playwright-core';
import * as z from 'zod';
import type { AttachedTab } from '../debugger/attached-tab.ts';
import type { Tab } from './internals.ts';

/**
 * Playwright counts refs from e1 in each document, after a prefix (f3e1) that it reuses in each tab, attachment and
 * navigated frame. So an old ref could name an element of another page. Here no prefix is used twice in a session.
 */
export class RefPrefixes {
  private used = 0;

  /** Zero stands for no prefix, which only a main frame can do without. */
  take(isMainFrame: boolean): number {
    if (!isMainFrame) this.used ||= 1;
    return this.used++;
  }

  save(): number {
    return this.used;
  }

  restore(saved: unknown): void {
    // The last call of the earlier process may have taken more than it lived to save.
    this.used = z.number().parse(saved) + 100;
  }
}

interface Handle {
  evaluate<T>(read: (script: { _frameSeq: number; _hitTargetInterceptor: unknown }) => T): Promise<T>;
}

interface ServerContext {
  world: string;
  frame: ServerFrame;
  injectedScript(): Promise<Handle>;
  rawEvaluateHandle(source: string): Promise<Handle>;
}

interface ServerFrame {
  seq: number;
  parentFrame(): ServerFrame | null;
  existingContext(world: 'utility'): ServerContext | undefined;
  contextCreated(world: string, context: ServerContext): void;
}

interface ServerPage {
  frameManager: {
    frames(): ServerFrame[];
    frameAttached(frameId: string, parentId: string | null): ServerFrame;
    _allocateFrameSeq(): number;
  };
}

const NO_REFS_YET = -1;

/** Call before anything takes a snapshot of the page. */
export function keepRefsUnique(page: Page, prefixes: RefPrefixes): void {
  const { frameManager } = (page as unknown as { _connection: { toImpl(page: Page): ServerPage } })._connection.toImpl(
    page,
  );
  const attach = frameManager.frameAttached.bind(frameManager);
  frameManager._allocateFrameSeq = () => NO_REFS_YET;
  frameManager.frameAttached = (frameId, parentId) => watchFrame(attach(frameId, parentId), prefixes);
  for (const frame of frameManager.frames()) watchFrame(frame, prefixes);
}

function watchFrame(frame: ServerFrame, prefixes: RefPrefixes): ServerFrame {
  if (Object.hasOwn(frame, 'contextCreated')) return frame;
  const created = frame.contextCreated.bind(frame);
  frame.seq = NO_REFS_YET;
  frame.contextCreated = (world, context) => {
    if (world === 'utility') numberOnFirstUse(context, prefixes);
    created(world, context);
  };
  const present = frame.existingContext('utility');
  if (present) numberOnFirstUse(present, prefixes);
  return frame;
}

/** The script that holds a document's refs is kept in its isolated world, so that they outlive an attachment. */
function numberOnFirstUse(context: ServerContext, prefixes: RefPrefixes): void {
  const { frame } = context;
  const inject = context.injectedScript.bind(context);
  const evaluate = context.rawEvaluateHandle.bind(context);
  const injectOnce = async () => {
    const { seq } = frame;
    frame.seq = prefixes.take(!frame.parentFrame());
    context.rawEvaluateHandle = (source) => evaluate(`globalThis.injectedScript ??= ${source}`);
    const injecting = inject();
    context.rawEvaluateHandle = evaluate;
    frame.seq = seq;
    const handle = await injecting;
    frame.seq = await handle.evaluate((script) => {
      // Left by a click that was interrupted, it would swallow the next one.
      script._hitTargetInterceptor = undefined;
      return script._frameSeq;
    });
    return handle;
  };
  let injected: Promise<Handle> | undefined;
  context.injectedScript = () => {
    injected ??= injectOnce();
    return injected;
  };
}

/** Playwright reports a look-up that lost the debugger as a ref that is gone. Nothing has acted yet, so it may repeat. */
export function findAgainAfterRecovery(tab: Tab, attached: AttachedTab | undefined): void {
  const find = tab.targetLocators.bind(tab);
  tab.targetLocators = async (params) => {
    for (;;) {
      const before = attached?.recoveries;
      try {
        return await find(params);
      } catch (error) {
        // This throws once the debugger has been put back too often.
        await attached?.ready();
        if (attached?.recoveries === before) throw error;
      }
    }
  };
}
