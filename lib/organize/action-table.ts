import { type Access, requirePermission } from '../policy/access.ts';
import { BridgeError } from '../protocol/errors.ts';
import { describeProblem } from '../system/stored-data.ts';
import type { Action } from './action.ts';
import { askUser } from './actions/ask-user.ts';
import { BOOKMARK_ACTIONS } from './actions/bookmarks.ts';
import { cookieList } from './actions/cookies.ts';
import { GROUP_ACTIONS } from './actions/groups.ts';
import { PAGE_ACTIONS } from './actions/pages.ts';
import { PROFILE_ACTIONS } from './actions/profiles.ts';
import { TAB_ACTIONS } from './actions/tabs.ts';
import { WINDOW_ACTIONS } from './actions/windows.ts';

export const ACTIONS: readonly Action[] = [
  ...PROFILE_ACTIONS,
  ...WINDOW_ACTIONS,
  ...TAB_ACTIONS,
  ...GROUP_ACTIONS,
  ...BOOKMARK_ACTIONS,
  cookieList,
  ...PAGE_ACTIONS,
  askUser,
];

export function findAction(name: string): Action {
  const action = ACTIONS.find((each) => each.name === name);
  if (action) return action;
  const names = ACTIONS.map((each) => each.name);
  const kin = names.filter((each) => each.split('-')[0] === name.split(/[-_]/)[0]);
  const remedy = `Use one of: ${(kin.length ? kin : names).join(', ')}.`;
  throw new BridgeError('bad_usage', `${JSON.stringify(name.slice(0, 100))} is not an action.`, remedy);
}

export function requireAllowed({ name, ownerOnly, needs = [] }: Action, access: Access): void {
  if (ownerOnly && access.grant !== null) {
    const cause = `${name} is only for the owner of this machine, and not for a grant.`;
    throw new BridgeError('not_permitted', cause, 'Ask the person to run it.');
  }
  for (const permission of ['do', ...needs] as const) requirePermission(access, permission, name);
}

export function readInput({ name, input }: Action, given: unknown): Record<string, unknown> {
  const parsed = input.safeParse(given);
  if (parsed.success) return parsed.data;
  const fields = Object.keys(input.shape).join(', ') || 'none';
  const remedy = `Nothing was done. Its fields are: ${fields}. See browser-bridge do --help.`;
  throw new BridgeError(
    'bad_usage',
    `Invalid input for ${name}: ${describeProblem(parsed.error).slice(0, 1000)}`,
    remedy,
  );
}
