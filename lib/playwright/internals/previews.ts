import type { Page } from 'playwright-core';
import { checked } from './checked.ts';
import { delegateOf } from './connection.ts';

interface Delegate {
  adoptElementHandle(handle: object, to: object): Promise<object>;
}

/**
 * Playwright describes each element that it hands out, for a `toString` that we never call. To do so it would run its
 * whole script a second time in each document, in the page's own world. Only an element leads to its class.
 */
export function skipElementPreviews(page: Page): void {
  const delegate = checked<Delegate>('CRPage', delegateOf(page), { adoptElementHandle: 'function' });
  const adopt = delegate.adoptElementHandle.bind(delegate);
  delegate.adoptElementHandle = (handle, to) => {
    checked<{ _initializePreview(): Promise<void> }>('ElementHandle', Object.getPrototypeOf(handle), {
      _initializePreview: 'function',
    })._initializePreview = () => Promise.resolve();
    return adopt(handle, to);
  };
}
