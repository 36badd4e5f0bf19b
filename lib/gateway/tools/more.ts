import * as z from 'zod';
import { defineTool, NO_FILES } from '../tool.ts';

export const moreTool = defineTool({
  name: 'browser_more',
  title: 'Read on in a cut result',
  description: 'Get the rest of a result that was cut. Nothing is run again.',
  input: z.object({ id: z.number() }),
  capability: 'core',
  effect: 'reads',
  needs: [],
  files: NO_FILES,
  urls: [],
  // The call that gave the text has masked it.
  masks: 'none',
  run: async ({ id }, { context }) => context.rests.get(id),
});
