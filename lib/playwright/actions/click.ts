import { clipboardRefusal } from '../../policy/clipboard.ts';
import type { Action } from './acting.ts';
import { aimAt, type Buttons, clickAt, type Point } from './aim.ts';
import { reportUnchanged } from './check.ts';
import { reportingValidation } from './validation.ts';

/** As Playwright's code generator counts them. */
const MODIFIER_BITS = { Alt: 1, Control: 2, ControlOrMeta: 2, Meta: 4, Shift: 8 };

interface Pointing {
  target: string;
  position?: Point | undefined;
}

interface Click extends Pointing, Pick<Buttons, 'modifiers'> {
  doubleClick?: boolean | undefined;
  button?: 'left' | 'right' | 'middle' | undefined;
}

export const click: Action<Click> = async (acting, { target, position, doubleClick, button = 'left', modifiers }) => {
  // Playwright would try a refused click again until its time is up.
  if (button === 'middle') throw clipboardRefusal();
  const found = await acting.find(target);
  const clickCount = doubleClick ? 2 : 1;
  const bits = (modifiers ?? []).reduce((all, name) => all | MODIFIER_BITS[name], 0);
  acting.code.addAction({ name: 'click', selector: found.selector, button, modifiers: bits, clickCount, position });
  const aim = await aimAt(acting, found, position);
  await reportingValidation(acting, found.element, () => clickAt(acting, aim, { button, clickCount, modifiers }));
  if (aim.state && button === 'left' && !doubleClick) await reportUnchanged(acting, found.element, aim.state);
};

export const hover: Action<Pointing> = async (acting, { target, position }) => {
  const found = await acting.find(target);
  acting.code.addAction({ name: 'hover', selector: found.selector, position });
  const { at, options } = await aimAt(acting, found, position);
  await acting.settling(() => at.hover(options));
};
