import { oneAtATime } from '../../../../lib/async/waiting.ts';
import { requirePermission } from '../../../../lib/policy/access.ts';
import { BridgeError, messageOf } from '../../../../lib/protocol/errors.ts';
import type { ORGANIZE_REQUESTS } from '../../../../lib/protocol/requests/organize.ts';
import type { Session } from '../../sessions/session.ts';
import { commit } from '../../tabs/commit.ts';
import type { Handlers } from '../handlers.ts';
import { activateTab, closeTabs, moveTab } from './arrange.ts';
import { createBookmark, listBookmarks, removeBookmark, updateBookmark } from './bookmarks.ts';
import { listCookies } from './cookies.ts';
import { groupTabs, restyleGroup, ungroupTabs } from './groups.ts';
import { readLayout } from './layout.ts';
import { openTabs } from './open.ts';
import { syncWindow } from './sync.ts';

type Handler<Params, Result> = (session: Session, params: Params) => Promise<Result>;

const inOrder = oneAtATime();

export const ORGANIZE_HANDLERS: Handlers<keyof typeof ORGANIZE_REQUESTS> = {
  'organize.join': permitted(join),
  'organize.layout': permitted(readLayout),
  'organize.open': permitted(openTabs),
  'organize.close': rearranging(closeTabs),
  'organize.activate': rearranging(activateTab),
  'organize.move': rearranging(moveTab),
  'organize.sync': rearranging(syncWindow),
  'organize.group': rearranging(groupTabs),
  'organize.restyle': rearranging(restyleGroup),
  'organize.ungroup': rearranging(ungroupTabs),
  'bookmarks.list': permitted(listBookmarks),
  'bookmarks.create': permitted(createBookmark),
  'bookmarks.update': permitted(updateBookmark),
  'bookmarks.remove': permitted(removeBookmark),
  'cookies.list': permitted(listCookies),
};

/** A command is over in a moment. The tabs that it opens are kept under this name, for its caller's later commands. */
function join({ id }: Session, { keeper }: { keeper: string }): Promise<void> {
  return commit({ type: 'keeping_named', session: id, keepsFor: keeper });
}

function permitted<Params, Result>(handler: Handler<Params, Result>): Handler<Params, Result> {
  return async (session, params) => {
    const { grant, policy } = session.record;
    requirePermission({ grant, permissions: policy.permissions }, 'do', 'Organising');
    try {
      return await handler(session, params);
    } catch (error) {
      if (error instanceof BridgeError) throw error;
      const remedy = 'The person may be changing the same thing. List it again, then retry.';
      throw new BridgeError('action_failed', `The browser refused: ${messageOf(error)}`, remedy);
    }
  };
}

/** One at a time, so that what each has checked still holds when it acts. */
function rearranging<Params, Result>(handler: Handler<Params, Result>): Handler<Params, Result> {
  return permitted((session, params) =>
    inOrder(async () => {
      session.ended.throwIfAborted();
      return handler(session, params);
    }),
  );
}
