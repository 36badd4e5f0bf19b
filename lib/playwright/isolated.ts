import type { ElementHandle, Frame } from 'playwright-core';
import { pageScript } from '../system/page-scripts.ts';

/** Playwright's own objects behind its API. Only they can evaluate outside the page's world. */
interface ServerFrame {
  utilityContext(): Promise<{
    evaluateExpression(source: string, options: { isFunction: true }, argument: unknown): Promise<unknown>;
  }>;
}
interface ClientObject {
  _connection: { toImpl(client: object): ServerFrame | { _frame: ServerFrame } };
}

/**
 * Calls an export of `<script>.page.ts` in Playwright's isolated world, where the page cannot tamper with it and
 * secret fields read as masked. An element is passed ahead of the arguments.
 */
export async function runIsolated(
  where: Frame | ElementHandle,
  script: string,
  exported: string,
  ...args: unknown[]
): Promise<unknown> {
  const own = (where as unknown as ClientObject)._connection.toImpl(where);
  const [frame, all] = 'utilityContext' in own ? [own, args] : [own._frame, [own, ...args]];
  const source = `(args) => ${pageScript(script)}.${exported}(...args)`;
  return (await frame.utilityContext()).evaluateExpression(source, { isFunction: true }, all);
}
