import * as z from 'zod';
import { Point } from '../../playwright/actions/aim.ts';
import { click, hover } from '../../playwright/actions/click.ts';
import { selectOption } from '../../playwright/actions/select.ts';
import { defineAction, ELEMENT_FIELDS } from '../tabs/page-tools.ts';

const position = Point.optional().describe("Pixels from the element's top left");

export const POINTER_TOOLS = [
  defineAction({
    name: 'browser_click',
    title: 'Click',
    description: 'Click an element.',
    deed: 'click',
    input: z.object({
      ...ELEMENT_FIELDS,
      position,
      doubleClick: z.boolean().optional(),
      button: z.enum(['left', 'right', 'middle']).optional(),
      modifiers: z.array(z.enum(['Alt', 'Control', 'ControlOrMeta', 'Meta', 'Shift'])).optional(),
    }),
    action: click,
  }),
  defineAction({
    name: 'browser_hover',
    title: 'Hover mouse',
    description: 'Move the pointer over an element.',
    deed: 'hover',
    input: z.object({ ...ELEMENT_FIELDS, position }),
    action: hover,
  }),
  defineAction({
    name: 'browser_select_option',
    title: 'Select option',
    description: 'Choose in a select, a combobox or a listbox. It opens and searches the list itself.',
    deed: 'choose an option',
    input: z.object({ ...ELEMENT_FIELDS, values: z.array(z.string()).describe('Labels of all that should be chosen') }),
    extraMs: () => 30_000,
    action: selectOption,
  }),
];
