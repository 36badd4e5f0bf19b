import { diffArrays } from 'diff';
import type { PageView } from '../../playwright/page-view.ts';
import { fromBridge, fromPage, type Part } from '../outcome.ts';

/** In characters: about 20,000 tokens, which is under what common clients accept from one call. */
const SNAPSHOT_LENGTH = 80_000;
/** Past this many changed lines, finding the shortest difference is slow and the whole is easier to read. */
const MAX_CHANGED_LINES = 400;

const CHANGES = 'Changes since the last snapshot. Other elements keep their refs.';
const NO_CHANGES = 'No change since the last snapshot.';
const THE_REST = 'For the rest, use browser_find, or browser_snapshot with a target, a depth or a filename.';

/** The last whole snapshot of each tab that the agent was shown. */
const lastShown = new WeakMap<PageView, { text: string; navigations: number }>();

/** A snapshot as the agent sees it: whole, cut to size, or as its difference from the last. */
export function showSnapshot(view: PageView, text: string, as: 'diff' | 'full' | 'part'): Part[] {
  const last = lastShown.get(view);
  const { navigations } = view;
  const changes = as === 'diff' && last?.navigations === navigations ? changesBetween(last.text, text) : undefined;
  if (as === 'part') lastShown.delete(view);
  else lastShown.set(view, { text, navigations });
  // A difference takes more thought than the whole, so it has to be much shorter to be worth it.
  if (changes !== undefined && CHANGES.length + changes.length < Math.min(text.length / 2, SNAPSHOT_LENGTH)) {
    return [fromBridge(changes ? CHANGES : NO_CHANGES, 'Snapshot'), fromPage(changes, 'Snapshot', 'diff')];
  }
  if (text.length <= SNAPSHOT_LENGTH) return [fromPage(text, 'Snapshot', 'yaml')];
  const shown = text.slice(0, SNAPSHOT_LENGTH).replace(/\n[^\n]*$/, '');
  const note = `Cut at ${shown.length} of ${text.length} characters. ${THE_REST}`;
  return [fromPage(shown, 'Snapshot', 'yaml'), fromBridge(note, 'Snapshot')];
}

/** The lines that came (+) and went (-), each under the elements that contain it. Undefined if there are too many. */
export function changesBetween(before: string, after: string): string | undefined {
  const runs = diffArrays(before.split('\n'), after.split('\n'), { maxEditLength: MAX_CHANGED_LINES });
  if (!runs) return undefined;
  const output: string[] = [];
  let unshownAncestors: string[] = [];
  for (const { added, removed, value: lines } of runs) {
    for (const line of lines) {
      const ancestors = unshownAncestors.filter((each) => indentOf(each) < indentOf(line));
      if (added || removed) output.push(...ancestors.map((each) => `  ${each}`), `${added ? '+' : '-'} ${line}`);
      unshownAncestors = added || removed ? [] : [...ancestors, line];
    }
  }
  return output.join('\n');
}

function indentOf(line: string): number {
  return line.length - line.trimStart().length;
}
