import { createReadStream, type Stats } from 'node:fs';
import { realpath, stat } from 'node:fs/promises';
import { basename, relative, sep } from 'node:path';
import { ignoring, noting } from '../../async/catching.ts';
import { numberedName, safeFileName } from '../../files/names.ts';
import { BridgeError, hasCode, messageOf } from '../../protocol/errors.ts';
import { BoundedMap } from '../../system/bounded-map.ts';
import type { Files } from '../types.ts';
import { userPath } from '../user-path.ts';

/** A file whose copy has been forgotten is only sent again. */
const MAX_COPIES = 1000;

/** The copies that one session has put in the file area. A page reads its file late, so they stay until the end. */
export class Uploads {
  /** Names in the area by real path. */
  private readonly copies = new BoundedMap<string, { name: string; version: string }>(MAX_COPIES);
  private readonly sent = new Set<string>();

  constructor(private readonly files: Files) {}

  /** Gives the copy's name in the area. That is the name that the page sees, so it is the file's own if possible. */
  async send(given: string, path: string, signal: AbortSignal): Promise<string> {
    const stats = await stat(path);
    if (!stats.isFile()) throw new BridgeError('bad_usage', `${given} is not a file.`, 'Upload files one by one.');
    const version = versionOf(stats);
    const taken = (await this.files.list({ signal })).map(({ name }) => name);
    const earlier = this.copies.get(path);
    if (earlier?.version === version && taken.includes(earlier.name)) return earlier.name;

    const name = earlier && this.sent.has(earlier.name) ? earlier.name : freeName(safeFileName(basename(given)), taken);
    await this.files.put(name, createReadStream(path), { size: stats.size, signal }).catch((error) => {
      if (!hasCode(error, 'EACCES', 'EPERM')) throw error;
      throw new BridgeError('not_permitted', messageOf(error), 'Make the file readable.');
    });
    this.copies.set(path, { name, version });
    this.sent.add(name);
    return name;
  }

  /** A file that came from the area need not travel back, nor lose its name to its own original. */
  async noteFetched(path: string, name: string): Promise<void> {
    for (const [other, copy] of this.copies) if (copy.name === name) this.copies.delete(other);
    this.sent.delete(name);
    this.copies.set(await realpath(path), { name, version: versionOf(await stat(path)) });
  }

  async removeAll(signal: AbortSignal): Promise<void> {
    for (const name of this.sent) await this.files.remove(name, { signal }).catch(noting('removing an upload'));
  }
}

/** Whether a real path is one of these or lies below one, wherever their own links lead. */
export async function isUnder(path: string, places: readonly string[]): Promise<boolean> {
  const reals = await Promise.all(places.map(realPathOf));
  return reals.some((real) => real !== undefined && relative(real, path).split(sep)[0] !== '..');
}

/** Undefined for a path that leads to nothing that this user can reach. */
export function realPathOf(given: string): Promise<string | undefined> {
  const unreachable = ignoring(
    'ENOENT',
    'ENOTDIR',
    'EACCES',
    'EPERM',
    'ELOOP',
    'ENAMETOOLONG',
    'ERR_INVALID_ARG_VALUE',
  );
  return realpath(userPath(given)).catch(unreachable);
}

function versionOf({ size, mtimeMs }: Stats): string {
  return `${size} ${mtimeMs}`;
}

function freeName(wanted: string, taken: string[]): string {
  // A Mac's disk does not tell names apart by case.
  const isTaken = (name: string) => taken.some((other) => other.toLowerCase() === name.toLowerCase());
  let number = 1;
  while (isTaken(numberedName(wanted, number))) number++;
  return numberedName(wanted, number);
}
