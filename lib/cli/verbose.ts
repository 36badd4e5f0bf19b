import { inspect } from 'node:util';
import { isShowingSwallowed, onSwallowed } from '../async/catching.ts';
import { maskSecrets } from '../policy/masks.ts';
import { SWALLOWED } from '../protocol/caller.ts';
import type { BridgeError } from '../protocol/errors.ts';
import { warn } from './print.ts';

/** What `--verbose` does: from now on, each failure that is caught and passed over gets a line on stderr. */
export function beVerbose(): void {
  onSwallowed((line) => warn(`${SWALLOWED}${maskSecrets(line).replace(/\s*\n\s*/g, ' ')}`));
}

export function showStackIfVerbose(error: BridgeError): void {
  if (isShowingSwallowed()) warn(maskSecrets(inspect(error.cause ?? error)));
}
