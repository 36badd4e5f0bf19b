import type { Writable } from 'node:stream';
import { sleep } from '../async/waiting.ts';
import { BridgeError } from '../protocol/errors.ts';
import { LIMITS } from '../protocol/limits.ts';
import { type FileArea, fileTooLarge } from './area.ts';

/** sshd closes a lost connection's pipes one after the other. */
const CLOSING_MS = 100;

export interface Expectation {
  size: number | undefined;
  /** The way back to a caller whose connection may break. */
  acknowledgement: Writable | undefined;
  /** False for a copy that may be trimmed like output. */
  keep?: boolean;
}

/** Stores what a caller sends, unless it was cut short. */
export async function receiveFile(
  area: FileArea,
  name: string,
  input: AsyncIterable<Uint8Array>,
  { size: expected, acknowledgement, keep = true }: Expectation,
): Promise<{ name: string; size: number }> {
  if (expected !== undefined && expected > LIMITS.fileBytes) throw fileTooLarge();
  let size = 0;
  async function* whole() {
    for await (const chunk of input) {
      size += chunk.length;
      if (expected !== undefined && size > expected) throw notStored(`More than the ${expected} bytes of --size came`);
      yield chunk;
    }
    if (expected !== undefined && size < expected) throw notStored(`Only ${size} of ${expected} bytes came`);
    if (expected === undefined && acknowledgement) await requireListener(acknowledgement);
  }
  return { name: await area.write(name, whole(), { overwrite: true, keep }), size };
}

/** A lost connection ends the input just as a whole file does. Only a write shows that nobody is there any more. */
async function requireListener(output: Writable): Promise<void> {
  await sleep(CLOSING_MS);
  // JSON may start with white space.
  const failure = await new Promise((resolve) => output.write(' ', resolve));
  if (failure) throw notStored('The connection was lost');
}

function notStored(cause: string): BridgeError {
  return new BridgeError('check_failed', `${cause}, so nothing was stored.`, 'Send the file again.');
}
