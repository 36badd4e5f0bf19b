import { noting } from '../async/catching.ts';
import { BridgeError } from '../protocol/errors.ts';

/**
 * For `.catch()` on a question that a page need not answer. Playwright gives no code to an element that is missing,
 * a document that has gone or a script that threw, so they are told by their class: a refusal or a bug has another.
 */
export function ignoringPageFailure(error: unknown): undefined {
  if ([BridgeError, TypeError, RangeError, ReferenceError].some((kind) => error instanceof kind)) throw error;
  return noting('asking the page')(error);
}
