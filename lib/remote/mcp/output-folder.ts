import { randomUUID } from 'node:crypto';
import { lstat, rename, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileTooLarge } from '../../files/area.ts';
import { numberedName, safeFileName } from '../../files/names.ts';
import { trimByAge, trimToQuota } from '../../files/quota.ts';
import { BridgeError, hasCode, messageOf } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import { makePrivateFolder } from '../../system/stored-data.ts';
import { userPath } from '../user-path.ts';

const DEFAULT_QUOTA_BYTES = 1024 ** 3;

/** Desktop apps start their MCP servers in `/`, which is nobody's working folder. */
export function workingFolder(): string | undefined {
  return process.cwd() === '/' ? undefined : process.cwd();
}

/** Where downloads and saved results arrive on the caller's machine. It is made on first use. */
export class OutputFolder {
  readonly path: string;

  constructor(private readonly chosen: string | undefined) {
    this.path = userPath(chosen ?? join(workingFolder() ?? homedir(), '.browser-bridge'));
  }

  /** The file appears whole, directly in the folder, under a name that was free. Gives its path. */
  async receive(suggestedName: string, data: AsyncIterable<Uint8Array>): Promise<string> {
    const draft = join(this.path, `.${randomUUID()}.part`);
    try {
      makePrivateFolder(this.path);
      await this.trim();
      await writeFile(draft, withinLimit(data), { flag: 'wx', mode: 0o600 }).catch(async (error) => {
        await rm(draft, { force: true });
        throw error;
      });
      const path = await this.reserve(safeFileName(suggestedName));
      await rename(draft, path);
      return path;
    } catch (error) {
      if (!(error instanceof Error && 'syscall' in error)) throw error;
      const remedy = 'Give --output-dir a folder that can be written and has room.';
      throw new BridgeError('bad_settings', `Nothing can be saved in ${this.path}: ${messageOf(error)}`, remedy);
    }
  }

  /** A folder that the user chose may hold anything, and so may one that a link leads to. Those are never trimmed. */
  private async trim(): Promise<void> {
    if (this.chosen !== undefined || !(await lstat(this.path)).isDirectory()) return;
    await trimByAge(this.path);
    await trimToQuota(this.path, DEFAULT_QUOTA_BYTES);
  }

  /** Creating it exclusively fails on whatever has the name already, a dangling link too. */
  private async reserve(name: string): Promise<string> {
    for (let number = 1; ; number++) {
      const path = join(this.path, numberedName(name, number));
      try {
        await writeFile(path, '', { flag: 'wx', mode: 0o600 });
        return path;
      } catch (error) {
        if (!hasCode(error, 'EEXIST')) throw error;
      }
    }
  }
}

async function* withinLimit(data: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
  let size = 0;
  for await (const chunk of data) {
    size += chunk.length;
    if (size > LIMITS.fileBytes) throw fileTooLarge();
    yield chunk;
  }
}
