import { basename, dirname, extname, resolve } from 'node:path';
import { BridgeError } from '../protocol/errors.ts';

/** File systems take 255 bytes; the rest is room for the number that makes a name free. */
const MAX_NAME_BYTES = 240;
const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Bidi_Control}\u2028\u2029]/u;
/** What a shell would run or expand. Brackets, an apostrophe, one `&` and a price are common in names, and stay. */
const SHELL_SYNTAX = /\$(?=[({a-z_])|;|&&/gi;
/** A file manager runs or follows these, and may show them under another name and icon. */
const LAUNCHER_ENDING = /\.(desktop|directory|lnk|scf|url|command|terminal|(?:web|inet|file)loc)$/i;

/** Makes a plain, visible file name of whatever a page suggests. */
export function safeFileName(nameFromAPage: string): string {
  const name = (nameFromAPage.slice(-2000).split(/[/\\]/).at(-1) ?? '')
    .replace(new RegExp(`${UNPRINTABLE.source}|[<>:"|?*\`[\\]]`, 'gu'), '_')
    .replace(SHELL_SYNTAX, '_')
    .replace(/^[\s.-]+|[\s.]+$/g, '');
  const extension = extname(name).length <= 16 ? extname(name) : '';
  const stem = [...name.slice(0, name.length - extension.length)].slice(0, MAX_NAME_BYTES);
  while (Buffer.byteLength(stem.join('') + extension) > MAX_NAME_BYTES) stem.pop();
  return (stem.join('') + extension).replace(LAUNCHER_ENDING, '_$1') || 'download';
}

/**
 * The plain name that a caller's name or path stands for. The area has no folders, so no link on the way to a file
 * can lead out of it, and names that start with a dot are left to the area's own records.
 */
export function nameInside(root: string, given: string): string {
  const path = resolve(root, given);
  const name = basename(path);
  const shown = JSON.stringify(given.slice(0, 300));
  if (dirname(path) !== root || given.split('/').includes('..') || name.startsWith('.')) {
    const remedy =
      'Use a plain file name, with no folder and no leading dot. Add a file with: browser-bridge files put';
    throw new BridgeError('not_permitted', `${shown} is not in the file area.`, remedy);
  }
  if (UNPRINTABLE.test(name) || Buffer.byteLength(name) > MAX_NAME_BYTES + 8) {
    const remedy = `Use at most ${MAX_NAME_BYTES} bytes, and no control characters.`;
    throw new BridgeError('bad_usage', `${shown} cannot be a file's name.`, remedy);
  }
  return name;
}

/** `report.pdf`, then `report-2.pdf`, and so on. */
export function numberedName(name: string, number: number): string {
  const extension = extname(name);
  return number === 1 ? name : `${name.slice(0, name.length - extension.length)}-${number}${extension}`;
}
