import * as z from 'zod';
import { findGroup, findTab, findWindow, requireGroups } from '../../policy/layout.ts';
import { BridgeError } from '../../protocol/errors.ts';
import { Color } from '../../protocol/requests/organize.ts';
import { type BrowserContext, browserAction, type Done, listed, TabIds, WindowId } from '../action.ts';
import { rearrange } from '../change.ts';

const GroupId = z.int().describe('From group-list');
const LOOK = { title: z.string().optional(), color: Color.optional(), collapsed: z.boolean().optional() };

const list = browserAction({
  name: 'group-list',
  summary: 'List the tab groups',
  input: z.strictObject({ window_id: WindowId.optional().describe('Only those of this window') }),
  effect: 'reads',
  async run({ window_id }, { ask }) {
    const layout = await ask('organize.layout', {});
    const window = window_id === undefined ? undefined : findWindow(layout, window_id);
    requireGroups(layout, window);
    return listed(window?.groups ?? layout.windows.flatMap(({ groups }) => groups), 'group');
  },
});

const create = browserAction({
  name: 'group-create',
  summary: 'Put tabs in a new group, in the window of the first',
  input: z.strictObject({ tab_ids: TabIds, ...LOOK }),
  effect: 'changes',
  run: ({ tab_ids: tabIds, ...look }, context) =>
    changeGroup(context, 'Made the group.', () => context.ask('organize.group', { tabIds, look })),
});

const update = browserAction({
  name: 'group-update',
  summary: "Change a group's title or colour, or collapse it. Use the id in the result from then on",
  input: z.strictObject({ group_id: GroupId, ...LOOK }),
  effect: 'changes',
  run: ({ group_id: groupId, ...look }, context) =>
    changeGroup(context, 'Changed the group.', () => context.ask('organize.restyle', { groupId, look })),
});

const addTabs = browserAction({
  name: 'group-add-tabs',
  summary: 'Add tabs to a group',
  input: z.strictObject({ group_id: GroupId, tab_ids: TabIds }),
  effect: 'changes',
  run: ({ group_id: groupId, tab_ids: tabIds }, context) =>
    changeGroup(context, 'Added the tabs.', () => context.ask('organize.group', { groupId, tabIds, look: {} })),
});

const removeTabs = browserAction({
  name: 'group-remove-tabs',
  summary: 'Take tabs out of their groups. They stay open',
  input: z.strictObject({ tab_ids: TabIds, group_id: GroupId.optional().describe('The group that they must be in') }),
  effect: 'changes',
  async run({ tab_ids: tabIds, group_id }, context) {
    if (group_id !== undefined) {
      const members = findGroup(await context.ask('organize.layout', {}), group_id).tab_ids;
      const stranger = tabIds.find((tabId) => !members.includes(tabId));
      if (stranger !== undefined) {
        const cause = `The tab ${stranger} is not in the group ${group_id}.`;
        throw new BridgeError('not_found', cause, 'Nothing was changed. See group-list.');
      }
    }
    const { layout, edited } = await rearrange(context, () => context.ask('organize.ungroup', { tabIds }));
    return { comment: 'The tabs are in no group.', edited, data: tabIds.map((tabId) => findTab(layout, tabId)) };
  },
});

export const GROUP_ACTIONS = [list, create, update, addTabs, removeTabs];

async function changeGroup(
  context: BrowserContext,
  comment: string,
  change: () => Promise<{ groupId: number }>,
): Promise<Done> {
  const { result, layout, edited } = await rearrange(context, change);
  return { comment: edited ? comment : 'The group was so already.', edited, data: findGroup(layout, result.groupId) };
}
