import type { ElementHandle, Page } from 'playwright-core';
import * as z from 'zod';
import { within } from '../../async/waiting.ts';
import { runIsolated } from '../../playwright/isolated.ts';
import { alreadyGone, BridgeError } from '../../protocol/errors.ts';
import { EXCERPT_FIELDS, excerpt } from '../excerpt.ts';
import { fromBridge } from '../outcome.ts';
import { inPage, requireNoModal } from '../tabs/own-page-work.ts';
import { defineTool } from '../tool.ts';

/** Those that a person sees or follows. Others, such as `data-*`, are where pages keep their tokens. */
const ATTRIBUTES = ['href', 'src', 'alt', 'title', 'aria-label', 'datetime', 'id'];
/** A frame that loads lazily has no document to ask. */
const FRAME_MS = 1000;
const READ_MS = 20_000;

export const readTool = defineTool({
  name: 'browser_read',
  title: 'Read the page',
  description: "Read the page's visible text, or one JSON row for each match of a selector. Smaller than a snapshot.",
  input: z
    .strictObject({
      target: z.string().optional().describe('Only inside this ref or selector'),
      selector: z.string().min(1).optional().describe('CSS for the rows'),
      fields: z
        .record(z.string(), z.string())
        .optional()
        .describe('Columns, as CSS within a row: {"name": "h2", "link": "a@href"}'),
      ...EXCERPT_FIELDS,
    })
    .refine(({ selector, fields }) => selector || !fields, 'fields needs a selector for the rows'),
  capability: 'core',
  effect: 'reads',
  needs: ['read'],
  files: { read: [], write: ['filename'] },
  urls: [],
  masks: 'urls',
  run({ target, selector, fields = {}, ...wanted }, call) {
    const query = selector && { selector, fields: Object.entries(fields).map(parseField) };
    return inPage(call, async ({ view: { tab } }) => {
      requireNoModal(tab);
      const text = await within({ ms: READ_MS, signal: call.signal, onTimeout: unresponsive }, async (signal) => {
        const found = target ? await tab.targetLocator({ target }) : undefined;
        const element = await found?.locator.elementHandle(tab.actionTimeoutOptions);
        return query ? readRows(tab.page, element, query) : readText(tab.page, element, signal);
      });
      if (text) return excerpt(call.context, text, 'urls', wanted);
      return { parts: [fromBridge(query ? 'No visible element matches.' : 'There is no visible text.')] };
    });
  },
});

function parseField([name, column]: [string, string]): [string, string, string | undefined] {
  const [, selector = column, attribute] = /^(.*)@([\w-]+)\s*$/s.exec(column) ?? [];
  if (attribute === undefined || ATTRIBUTES.includes(attribute)) return [name, selector.trim(), attribute];
  const remedy = `Use one of: ${ATTRIBUTES.join(', ')}. A field's value is its text.`;
  throw new BridgeError('bad_usage', `The attribute "${attribute}" cannot be read.`, remedy);
}

async function readRows(page: Page, element: ElementHandle | undefined, query: object): Promise<string> {
  const rows = await runIsolated(element ?? page.mainFrame(), 'read', element ? 'rows' : 'pageRows', query);
  return (rows as unknown[]).map((row) => JSON.stringify(row)).join('\n');
}

async function readText(page: Page, element: ElementHandle | undefined, signal: AbortSignal): Promise<string> {
  if (element) return String(await runIsolated(element, 'read', 'text'));
  const texts = page.frames().map((frame) => {
    const read = () => runIsolated(frame, 'read', 'frameText');
    if (frame === page.mainFrame()) return read();
    return within({ ms: FRAME_MS, signal, onTimeout: unresponsive }, read).catch(alreadyGone);
  });
  return (await Promise.all(texts)).filter(Boolean).join('\n\n');
}

function unresponsive(): BridgeError {
  return new BridgeError('tab_unresponsive', 'The page does not answer.', 'Wait and try again, or open a new tab.');
}
