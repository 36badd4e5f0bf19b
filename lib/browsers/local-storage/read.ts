import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { sleep } from '../../async/waiting.ts';
import { hasCode, messageOf } from '../../protocol/errors.ts';
import { EXTENSION_ORIGIN, TOKEN_KEY } from '../../protocol/extension.ts';
import { damaged, unreadable } from '../browser-files.ts';
import { decodeValue, encodeKey, LEVELDB_FOLDER, SQLITE_FILES } from './layout.ts';
import { readFromLevelDb } from './leveldb.ts';
import { readFromSqlite } from './sqlite.ts';

const ATTEMPTS = 4;

/** While Chromium migrates a profile it has both stores, and the newer one wins. */
const STORES = [
  { path: SQLITE_FILES[0], sign: SQLITE_FILES[0], read: readFromSqlite },
  { path: LEVELDB_FOLDER, sign: join(LEVELDB_FOLDER, 'CURRENT'), read: readFromLevelDb },
];

/** Reads the extension's token without changing the profile. */
export async function readStoredToken(profileFolder: string): Promise<string | null> {
  for (const { path, sign, read } of STORES) {
    if (!existsSync(join(profileFolder, sign))) continue;
    const source = join(profileFolder, path);
    const value = await withSnapshot(source, (folder) => read(source, folder, EXTENSION_ORIGIN, encodeKey(TOKEN_KEY)));
    if (value) return decodeValue(value) || null;
  }
  return null;
}

/**
 * Opening a database rewrites it, so each reader works on a snapshot. That holds every site's data, so it is private
 * and removed at once. The browser may write meanwhile, which spoils the snapshot but not the next one.
 */
export async function withSnapshot<T>(source: string, read: (folder: string) => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    const folder = mkdtempSync(join(tmpdir(), 'browser-bridge-snapshot-'));
    try {
      return await read(folder);
    } catch (error) {
      if (hasCode(error, 'EPERM', 'EACCES', 'ENOSPC')) throw unreadable(source, error);
      if (attempt === ATTEMPTS) throw damaged(source, messageOf(error));
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
    await sleep(50 * attempt);
  }
}
