import { lstat, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { ignoring } from '../async/catching.ts';
import { isStillRunning } from '../system/processes.ts';

/** Files on their way in, each named `<its writer's tag>-<random>`. */
export const DRAFTS = '.drafts';
/** An empty file for each one that a caller stored on purpose. Every other file is output. */
export const KEPT = '.kept';

const OUTPUT_LIFE_MS = 7 * 24 * 3_600_000;
/** Output this fresh may not have been fetched yet, so a write is refused sooner than push it out. */
const FRESH_MS = 10 * 60_000;
/** What a file costs at least, so that the quota bounds their number too. */
const BLOCK_BYTES = 4096;

export interface StoredFile {
  name: string;
  size: number;
  modified: Date;
}

/** The regular files of a folder, by name. */
export async function filesIn(folder: string): Promise<StoredFile[]> {
  const names = ((await readdir(folder).catch(ignoring('ENOENT'))) ?? []).filter((name) => !name.startsWith('.'));
  const files: StoredFile[] = [];
  for (const name of names.sort()) {
    const stats = await lstat(join(folder, name)).catch(ignoring('ENOENT'));
    if (stats?.isFile()) files.push({ name, size: stats.size, modified: stats.mtime });
  }
  return files;
}

/** Removes output past its age, and the drafts of writers that were killed. */
export async function trimByAge(root: string): Promise<void> {
  for (const { name } of await outputOlderThan(root, OUTPUT_LIFE_MS)) await rm(join(root, name), { force: true });
  for (const { name, modified } of await filesIn(join(root, DRAFTS))) {
    const [writer = ''] = name.split('-');
    if (!isStillRunning(writer, modified.getTime())) await rm(join(root, DRAFTS, name), { force: true });
  }
}

/**
 * Brings the area, drafts included, within its quota by removing the oldest output. When that would not be enough it
 * removes nothing and gives false. The file that a draft is about to replace does not count.
 */
export async function trimToQuota(root: string, quotaBytes: number, replaced?: string): Promise<boolean> {
  const others = (files: StoredFile[]) => files.filter(({ name }) => name !== replaced);
  let excess = costOf([...others(await filesIn(root)), ...(await filesIn(join(root, DRAFTS)))]) - quotaBytes;
  if (excess <= 0) return true;
  const removable = others(await outputOlderThan(root, FRESH_MS));
  if (costOf(removable) < excess) return false;
  for (const file of removable) {
    if (excess <= 0) break;
    await rm(join(root, file.name), { force: true });
    excess -= costOf([file]);
  }
  return true;
}

async function outputOlderThan(root: string, ms: number): Promise<StoredFile[]> {
  const kept = new Set(await readdir(join(root, KEPT)).catch(ignoring('ENOENT')));
  return (await filesIn(root))
    .filter(({ name, modified }) => !kept.has(name) && Date.now() - modified.getTime() > ms)
    .sort((one, other) => one.modified.getTime() - other.modified.getTime());
}

function costOf(files: StoredFile[]): number {
  return files.reduce((sum, { size }) => sum + Math.max(size, BLOCK_BYTES), 0);
}
