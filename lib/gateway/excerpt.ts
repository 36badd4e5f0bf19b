import * as z from 'zod';
import { fromBridge, fromPage, type Outcome } from './outcome.ts';
import { mask } from './result.ts';
import type { ToolRules } from './tool.ts';
import type { ToolContext } from './tool-context.ts';

/** In characters: about 10,000 tokens, which every client takes in one result. */
const EXCERPT_LENGTH = 40_000;

/** The arguments of a tool whose text may be long. */
export const EXCERPT_FIELDS = {
  offset: z.int().min(0).optional().describe('Go on from this character'),
  filename: z.string().optional().describe('Save it whole in the file area'),
};

interface Wanted {
  offset?: number | undefined;
  filename?: string | undefined;
}

/** A page's text, a part at a time or saved whole. It is masked before it is cut, or a cut could unmask a secret. */
export function excerpt(context: ToolContext, whole: string, masks: ToolRules['masks'], wanted: Wanted): Outcome {
  const { offset = 0, filename } = wanted;
  if (filename) return { parts: [], files: [{ title: 'Text', name: filename, named: true, data: whole }] };
  const text = masked(context, whole, masks);
  if (offset >= text.length) return { parts: [fromBridge(`There are ${text.length} characters.`)] };
  if (offset + EXCERPT_LENGTH >= text.length) return { parts: [fromPage(text.slice(offset))] };

  const most = text.slice(offset, offset + EXCERPT_LENGTH).replace(/[\ud800-\udbff]$/, '');
  const lineEnd = most.lastIndexOf('\n') + 1;
  const shown = lineEnd > EXCERPT_LENGTH / 2 ? most.slice(0, lineEnd) : most;
  const rest = `There is more: ${text.length} characters in all. Go on with offset ${offset + shown.length}.`;
  return { parts: [fromPage(shown), fromBridge(rest)] };
}

/** As the pipeline would mask it, for text that is cut or sent before the pipeline sees it. */
export function masked(context: ToolContext, text: string, masks: ToolRules['masks']): string {
  return mask({ parts: [fromPage(text)] }, masks, context.connection?.pages.knownSecrets).parts[0]?.text ?? '';
}
