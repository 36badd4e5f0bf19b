import { isUtf8 } from 'node:buffer';
import { existsSync, lstatSync, readFileSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { BridgeError, hasCode, messageOf } from '../protocol/errors.ts';
import { LIMITS, tooLarge } from '../protocol/limits.ts';

/** Reads a small file that a person edits. Gives undefined for one that does not exist. */
export function readTextFile(file: string): string | undefined {
  try {
    const stats = statSync(file);
    if (!stats.isFile()) throw new Error('this is not a regular file.');
    if (stats.size > LIMITS.settingsBytes) throw tooLarge('the file', LIMITS.settingsBytes, '');
    return decodeText(readFileSync(file));
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return refuseDanglingLink(file);
    throw new BridgeError('bad_settings', `${file}: ${messageOf(error)}`, 'Make it a short, readable text file.');
  }
}

/** A link that leads nowhere, in place of the file or of a folder above it, stands for a file that was meant to be read. */
function refuseDanglingLink(path: string): undefined {
  if (existsSync(path)) return undefined;
  if (!lstatSync(path, { throwIfNoEntry: false })) return refuseDanglingLink(dirname(path));
  const remedy = 'Put back what it leads to, or remove the link.';
  throw new BridgeError('bad_settings', `${path}: this is a link to something that does not exist.`, remedy);
}

/** Decodes text as editors save it: UTF-8 or UTF-16, with or without a byte order mark, any line ending. */
export function decodeText(bytes: Uint8Array): string {
  const decoder = new TextDecoder(encodingOf(bytes));
  // Unless it streams, Node takes Windows-1252 for Latin-1 in some releases, and loses the curly quotes.
  return (decoder.decode(bytes, { stream: true }) + decoder.decode()).replace(/\r\n?/g, '\n');
}

function encodingOf(bytes: Uint8Array): string {
  const [first, second] = bytes;
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return 'utf-16be';
  return isUtf8(bytes) ? 'utf-8' : 'windows-1252';
}
