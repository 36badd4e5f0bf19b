import { noting } from '../../../lib/async/catching.ts';

/** Tab-group calls never settle in Arc, reject in Dia, and may be absent elsewhere. */

type Call = (...args: unknown[]) => Promise<unknown>;

const PROBE_MS = 1000;
const CALL_MS = 5000;
const MADE_UP_GROUP = { id: 2 ** 30, windowId: -1, title: '', color: 'grey', collapsed: false };
const HUNG = Symbol('hung');

let working = Promise.resolve(false);

/** Whether this browser really has tab groups. */
export function hasTabGroups(): Promise<boolean> {
  return working;
}

/** Replaces the calls, for our code and upstream's, with ones that are real where that works and stubs elsewhere. */
export function stubTabGroups(): void {
  const api = chrome as unknown as { tabs: Record<string, unknown>; tabGroups?: Record<string, unknown> };
  const { tabs } = api;
  const groups = api.tabGroups ?? { TAB_GROUP_ID_NONE: -1 };
  api.tabGroups = groups;

  const query = realCall(groups, 'query');
  const probe = (async () => Boolean(tabs.group && tabs.ungroup && (await query?.({}))))().catch(
    noting('asking for tab groups'),
  );
  working = unlessHung(probe, PROBE_MS).then((answer) => answer === true);
  // A browser that was only slow to answer gets its groups back.
  void probe.then((answer) => {
    working = Promise.resolve(answer === true);
  });

  stub(groups, 'query', []);
  for (const name of ['get', 'update', 'move']) stub(groups, name, MADE_UP_GROUP);
  stub(tabs, 'group', MADE_UP_GROUP.id);
  stub(tabs, 'ungroup', undefined);
  const silentEvent = { addListener: () => undefined, removeListener: () => undefined, hasListener: () => false };
  for (const name of ['onCreated', 'onUpdated', 'onMoved', 'onRemoved']) groups[name] ??= silentEvent;
}

function stub(owner: Record<string, unknown>, name: string, answer: unknown): void {
  const real = realCall(owner, name);
  owner[name] = async (...args: unknown[]) => {
    if (!real || !(await working)) return structuredClone(answer);
    const result = await unlessHung(real(...args), CALL_MS);
    if (result !== HUNG) return result;
    working = Promise.resolve(false);
    return structuredClone(answer);
  };
}

function realCall(owner: Record<string, unknown>, name: string): Call | undefined {
  return (owner[name] as Call | undefined)?.bind(owner);
}

function unlessHung<T>(call: Promise<T>, ms: number): Promise<T | typeof HUNG> {
  return Promise.race([call, new Promise<typeof HUNG>((resolve) => setTimeout(resolve, ms, HUNG))]);
}
