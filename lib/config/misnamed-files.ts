import { readdirSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { hasCode, messageOf } from '../protocol/errors.ts';
import { badSetting } from './env-file.ts';

/** What editors add to a name. A backup's ending, such as `.bak`, is not among them. */
const ADDED_ENDINGS = /(?:\.(?:txt|text|rtf|csv|md|list|env|docx?))+$/;

/** Refuses a file that the person meant for this one, such as `bridge.env.txt`, because nothing would read it. */
export function refuseMisnamed(file: string): void {
  const folder = dirname(file);
  for (const name of namesIn(folder)) {
    const other = join(folder, name);
    if (other === file || stemOf(name) !== stemOf(basename(file)) || !isAnotherFile(other, file)) continue;
    const remedy = `Rename it to ${basename(file)}, or move its lines there and remove it.`;
    throw badSetting(other, 'a file of this name is not read.', remedy);
  }
}

/** A name without the differences that a slip or an editor makes. */
export function stemOf(name: string): string {
  return name
    .toLowerCase()
    .trim()
    .replace(/^\.|\.$/g, '')
    .replace(ADDED_ENDINGS, '')
    .trim();
}

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return [];
    throw badSetting(folder, messageOf(error), 'Make it a folder that you can read.');
  }
}

/** Where the file system ignores case, or one links to the other, the two names are one file. */
function isAnotherFile(other: string, file: string): boolean {
  const [found, read] = [other, file].map((path) => statSync(path, { throwIfNoEntry: false }));
  return !found || (found.isFile() && found.ino !== read?.ino);
}
