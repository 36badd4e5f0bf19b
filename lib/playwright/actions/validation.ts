import type { ElementHandle } from 'playwright-core';
import * as z from 'zod';
import { runIsolated } from '../isolated.ts';
import type { Acting } from './acting.ts';

/** Does something that may send a form, and says so if the browser held the form back. Its bubble is in no snapshot. */
export async function reportingValidation(
  acting: Acting,
  element: ElementHandle,
  send: () => Promise<void>,
): Promise<void> {
  const [frame] = await Promise.all([element.ownerFrame(), acting.ask(element, 'validation', 'watch')]);
  await send();
  if (!frame || frame.isDetached()) return;
  const messages = z
    .array(z.string())
    .parse((await acting.checking(() => runIsolated({ frame }, 'validation', 'take'))) ?? []);
  if (messages.length) acting.say('The form was not sent, because these fields are not valid:', messages.join('\n'));
}
