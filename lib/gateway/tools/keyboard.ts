import * as z from 'zod';
import { pressKey } from '../../playwright/actions/keys.ts';
import { defineAction } from '../tabs/page-tools.ts';

export const KEYBOARD_TOOLS = [
  defineAction({
    name: 'browser_press_key',
    title: 'Press a key',
    description: 'Press a key or a combination in the element that has the focus.',
    deed: 'press a key',
    input: z.object({ key: z.string().min(1).describe('Such as Enter, ArrowLeft, Control+a or é') }),
    action: pressKey,
  }),
];
