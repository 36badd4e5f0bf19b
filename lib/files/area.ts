import { randomUUID } from 'node:crypto';
import { constants, realpathSync } from 'node:fs';
import { link, lstat, open, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { ignoring } from '../async/catching.ts';
import type { Settings } from '../config/settings.ts';
import { DEFAULT_QUOTA_BYTES } from '../grants/grant.ts';
import { fileAreaFolder, findGrant } from '../grants/store.ts';
import { BridgeError, hasCode } from '../protocol/errors.ts';
import { LIMITS, tooLarge } from '../protocol/limits.ts';
import { tagOfThisProcess } from '../system/processes.ts';
import { makePrivateFolder } from '../system/stored-data.ts';
import { nameInside, numberedName } from './names.ts';
import { DRAFTS, filesIn, KEPT, type StoredFile, trimByAge, trimToQuota } from './quota.ts';

export { safeFileName } from './names.ts';
export type { StoredFile };

/** A long write looks at the quota this often, so that writers side by side cannot overshoot it by much. */
const QUOTA_CHECK_BYTES = 8 * 1024 * 1024;

export type FileData = string | Uint8Array | AsyncIterable<Uint8Array>;

export interface WriteOptions {
  /** Replaces a file of that name. Otherwise the new file gets a free name. */
  overwrite?: boolean;
  /** Stored on purpose, and so never trimmed as output is. */
  keep?: boolean;
}

/** The one folder that a caller's tools may read and write. Each grant has its own; callers without one share one. */
export function openFileArea(settings: Settings, grant: string | null): FileArea {
  const root = realpathSync(makePrivateFolder(fileAreaFolder(settings, grant)));
  return new FileArea(root, () => (grant && findGrant(settings, grant)?.quotaBytes) || DEFAULT_QUOTA_BYTES);
}

export class FileArea {
  constructor(
    readonly root: string,
    private readonly quotaBytes: () => number,
  ) {}

  /** The real path of a regular file in the area. */
  async pathOf(name: string): Promise<string> {
    const path = join(this.root, nameInside(this.root, name));
    if (await holdsFile(path, name)) return path;
    const remedy = 'See what is there with browser_files, or with: browser-bridge files list';
    throw new BridgeError('not_found', `The file area has no ${JSON.stringify(name)}.`, remedy);
  }

  async read(name: string): Promise<Readable> {
    const handle = await open(await this.pathOf(name), constants.O_RDONLY | constants.O_NOFOLLOW);
    return handle.createReadStream();
  }

  /** The file appears whole or not at all. Gives the name that it got. */
  async write(name: string, data: FileData, { overwrite = false, keep = false }: WriteOptions = {}): Promise<string> {
    const wanted = nameInside(this.root, name);
    if (overwrite) await holdsFile(join(this.root, wanted), name);
    await trimByAge(this.root);
    const draft = join(makePrivateFolder(join(this.root, DRAFTS)), `${tagOfThisProcess()}-${randomUUID()}`);
    try {
      await writeFile(draft, this.withinLimits(data, overwrite ? wanted : undefined), { flag: 'wx', mode: 0o600 });
      if (overwrite) await rename(draft, join(this.root, wanted));
      const used = overwrite ? wanted : await this.linkUnderFreeName(draft, wanted);
      const mark = join(makePrivateFolder(join(this.root, KEPT)), used);
      await (keep ? writeFile(mark, '', { mode: 0o600 }) : rm(mark, { force: true }));
      return used;
    } catch (error) {
      if (!hasCode(error, 'ENOSPC', 'EDQUOT')) throw error;
      throw new BridgeError('limit_exceeded', "The disk of the browser's machine is full.", 'Free some space there.');
    } finally {
      await rm(draft, { force: true });
    }
  }

  async list(): Promise<StoredFile[]> {
    await trimByAge(this.root);
    return filesIn(this.root);
  }

  async remove(name: string): Promise<void> {
    await rm(await this.pathOf(name));
    await rm(join(this.root, KEPT, nameInside(this.root, name)), { force: true });
  }

  private async *withinLimits(data: FileData, replaced: string | undefined): AsyncIterable<Uint8Array> {
    const chunks = typeof data === 'string' ? [Buffer.from(data)] : data instanceof Uint8Array ? [data] : data;
    let size = 0;
    let checkedAt = 0;
    for await (const chunk of chunks) {
      size += chunk.length;
      if (size > LIMITS.fileBytes) throw fileTooLarge();
      yield chunk;
      if (size - checkedAt < QUOTA_CHECK_BYTES) continue;
      checkedAt = size;
      await this.requireRoom(replaced);
    }
    await this.requireRoom(replaced);
  }

  private async requireRoom(replaced: string | undefined): Promise<void> {
    const quota = this.quotaBytes();
    if (await trimToQuota(this.root, quota, replaced)) return;
    throw tooLarge('With this file, the file area', quota, 'Make room with: browser-bridge files remove <name>');
  }

  /** Unlike a rename, a link fails on a name that is taken, even by a writer that came a moment earlier. */
  private async linkUnderFreeName(draft: string, wanted: string): Promise<string> {
    for (let number = 1; ; number++) {
      try {
        await link(draft, join(this.root, numberedName(wanted, number)));
        return numberedName(wanted, number);
      } catch (error) {
        if (!hasCode(error, 'EEXIST')) throw error;
      }
    }
  }
}

export function fileTooLarge(): BridgeError {
  return tooLarge('The file', LIMITS.fileBytes, 'Split or compress it.');
}

/** Whether a regular file is there. Anything else in its place is refused. */
async function holdsFile(path: string, name: string): Promise<boolean> {
  const stats = await lstat(path).catch(ignoring('ENOENT'));
  if (!stats || stats.isFile()) return Boolean(stats);
  const cause = `${JSON.stringify(name)} is not a regular file, and links are never followed.`;
  throw new BridgeError('not_permitted', cause, 'Store the content under another name with: browser-bridge files put');
}
