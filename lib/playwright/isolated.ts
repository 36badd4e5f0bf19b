import type { ElementHandle, Frame } from 'playwright-core';
import { pageScript, pageScriptCall } from '../system/page-scripts.ts';
import { isolatedWorldOf } from './internals/worlds.ts';

/** The names of the scripts that each world has. Sending one again would cost more than most calls do. */
const loaded = new WeakMap<object, Set<string>>();

/**
 * Calls an export of `<script>.page.ts` where the page cannot tamper with it, and secret fields read as masked. An
 * element is passed ahead of the arguments. The script's variables last as long as the document does.
 */
export async function runIsolated(
  where: { frame: Frame } | { element: ElementHandle },
  script: string,
  exported: string,
  ...args: unknown[]
): Promise<unknown> {
  const world = await isolatedWorldOf(where);
  const has = loaded.get(world.key) ?? new Set();
  const place = `globalThis[${JSON.stringify(`browser-bridge ${script}`)}]`;
  const exports = has.has(script) ? place : `(${maskingScript()}, ${place} ??= ${pageScript(script)})`;
  const result = await world.call(`${exports}.${exported}`, args);
  loaded.set(world.key, has.add(script));
  return result;
}

/** An expression that masks its world, unless that is done, and throws if it cannot. */
export function maskingScript(): string {
  return pageScriptCall('secret-fields', 'maskSecretFields');
}
