import { stripVTControlCharacters } from 'node:util';
import type { PageView } from '../../playwright/page-view.ts';
import { BridgeError, messageOf } from '../../protocol/errors.ts';
import { fromPage, type Outcome } from '../outcome.ts';
import type { ToolCall } from '../tool.ts';
import { inTab, type PageOutcome, type TabWork } from './page-work.ts';

/** Like `inTab`, for a tool that drives the page itself. What the page or Playwright throws is the page's text. */
export function inPage(call: ToolCall, work: (tab: TabWork) => Promise<PageOutcome>): Promise<Outcome> {
  return inTab(call, async (tab) => {
    try {
      return await work(tab);
    } catch (error) {
      if (error instanceof BridgeError) return { parts: [], error };
      const why = stripVTControlCharacters(messageOf(error))
        .replace(/\n\s+at .*/g, '')
        .replaceAll(`${call.context.files.root}/`, '');
      const remedy = 'Read why below, look at the page, then try another way.';
      return {
        parts: [fromPage(why, 'Error')],
        error: new BridgeError('action_failed', 'That did not succeed.', remedy),
      };
    }
  });
}

/** A page that shows a dialog runs no script, so work in it would only wait. */
export function requireNoModal(view: PageView): void {
  const [modal] = view.modals();
  if (!modal) return;
  const cause = `The page is waiting on a ${modal.type === 'dialog' ? 'dialog' : 'file chooser'}.`;
  throw new BridgeError('action_failed', cause, `Answer it with ${modal.clearedBy.tool} first.`);
}
