import * as z from 'zod';
import { click } from '../../playwright/actions/click.ts';
import { defineAction, ELEMENT_FIELDS } from '../tabs/page-tools.ts';

export const POINTER_TOOLS = [
  defineAction({
    name: 'browser_click',
    title: 'Click',
    description: 'Click an element.',
    deed: 'click',
    input: z.object({
      ...ELEMENT_FIELDS,
      doubleClick: z.boolean().optional(),
      button: z.enum(['left', 'right', 'middle']).optional(),
      modifiers: z.array(z.enum(['Alt', 'Control', 'ControlOrMeta', 'Meta', 'Shift'])).optional(),
    }),
    action: click,
  }),
];
