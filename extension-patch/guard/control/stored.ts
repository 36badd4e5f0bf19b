import { oneAtATime } from '../../../lib/async/waiting.ts';
import { changed } from './changes.ts';

/** A value that outlives the worker: until the browser quits in the `session` area, and for good in `local`. */
export function stored<T>(area: 'session' | 'local', key: string, initial: T) {
  const inOrder = oneAtATime();
  const read = async () => ((await chrome.storage[area].get(key))[key] as T | undefined) ?? initial;
  return {
    get: () => inOrder(read),
    change: (edit: (value: T) => T) =>
      inOrder(async () => {
        await chrome.storage[area].set({ [key]: edit(await read()) });
        changed();
      }),
  };
}
