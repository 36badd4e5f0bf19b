import { noting } from '../../../lib/async/catching.ts';
import { oneAtATime } from '../../../lib/async/waiting.ts';
import { redraw } from './redraw.ts';

/**
 * A value that outlives the worker: until the extension reloads or the browser quits in the `session` area, and for
 * good in `local`. A change that a full disk refuses still holds for as long as this worker runs.
 */
export function stored<T>(area: 'session' | 'local', key: string, initial: T) {
  const inOrder = oneAtATime();
  let unsaved: { value: T } | undefined;
  const read = async () =>
    unsaved ? unsaved.value : (((await chrome.storage[area].get(key))[key] as T | undefined) ?? initial);

  async function write(value: T): Promise<void> {
    unsaved = { value };
    await chrome.storage[area].set({ [key]: value });
    unsaved = undefined;
  }

  return {
    get: () => inOrder(read),
    change: (edit: (value: T) => T) =>
      inOrder(async () => {
        await write(edit(await read())).catch(noting(`storing ${key}`));
        redraw();
      }),
  };
}
