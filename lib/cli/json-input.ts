import { createReadStream } from 'node:fs';
import { addAbortSignal } from 'node:stream';
import { BridgeError, messageOf } from '../protocol/errors.ts';
import { LIMITS, tooLarge } from '../protocol/limits.ts';
import { decodeText } from '../system/text-file.ts';

/** The text of a JSON payload in a file, or on stdin for `-`, however an editor saved it. */
export async function readJsonText(file: string, signal: AbortSignal): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of addAbortSignal(signal, file === '-' ? process.stdin : createReadStream(file))) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > LIMITS.jsonBytes) break;
    }
  } catch (error) {
    signal.throwIfAborted();
    throw new BridgeError('not_found', `${file} cannot be read: ${messageOf(error)}`, 'Name a readable file.');
  }
  if (size > LIMITS.jsonBytes) throw tooLarge('The JSON', LIMITS.jsonBytes, 'Send it in parts.');
  return decodeText(Buffer.concat(chunks));
}
