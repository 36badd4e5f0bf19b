import { clipboardRefusal } from '../../policy/clipboard.ts';
import type { Action } from './acting.ts';
import { reportingValidation } from './validation.ts';

export interface Click {
  target: string;
  doubleClick?: boolean | undefined;
  button?: 'left' | 'right' | 'middle' | undefined;
  modifiers?: ('Alt' | 'Control' | 'ControlOrMeta' | 'Meta' | 'Shift')[] | undefined;
}

export const click: Action<Click> = async (acting, { target, doubleClick, button = 'left', modifiers = [] }) => {
  // Playwright would try a refused click again until its time is up.
  if (button === 'middle') throw clipboardRefusal();
  const { locator, element, selector } = await acting.find(target);
  const clickCount = doubleClick ? 2 : 1;
  acting.code.addAction({ name: 'click', selector, button, modifiers: 0, clickCount });
  const options = { button, modifiers, clickCount, noWaitAfter: true, timeout: acting.timeoutMs };
  await reportingValidation(acting, element, () => acting.settling(() => locator.click(options)));
};
