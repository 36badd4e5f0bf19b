import { CALLER_FLAG, CALLER_PROTOCOL, startMarker } from '../protocol/caller.ts';
import { BridgeError } from '../protocol/errors.ts';
import { VERSION } from '../system/package.ts';

/** Whether a `--host` caller sent this command line. */
export function isFromCaller([first]: readonly string[]): boolean {
  return first?.startsWith(CALLER_FLAG) ?? false;
}

/** Prints the start marker for a `--host` caller that asks for it, and gives the words of the command itself. */
export function answerCaller(words: readonly string[]): readonly string[] {
  const [first, ...command] = words;
  if (!isFromCaller(words)) return words;
  process.stdout.write(startMarker(VERSION));
  if (first === `${CALLER_FLAG}${CALLER_PROTOCOL}`) return command;
  throw new BridgeError('version_mismatch', `The caller does not fit version ${VERSION}.`, 'Upgrade the older side.');
}
