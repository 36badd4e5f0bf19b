import { cpSync, existsSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Settings } from '../../config/settings.ts';
import { BridgeError, hasCode, messageOf } from '../../protocol/errors.ts';
import { makePrivateFolder } from '../../system/stored-data.ts';

/**
 * Moves a folder to the desktop's trash, and gives its path there: ~/.Trash on macOS, and elsewhere the
 * freedesktop.org trash, whose record lets a file browser put it back. It needs no desktop to be running.
 */
export function moveToTrash(settings: Settings, folder: string): string {
  const isMac = process.platform === 'darwin';
  const trash = join(settings.env.XDG_DATA_HOME || join(settings.home, '.local/share'), 'Trash');
  try {
    const files = makePrivateFolder(isMac ? join(settings.home, '.Trash') : join(trash, 'files'));
    for (let copy = 1; ; copy++) {
      const name = copy === 1 ? basename(folder) : `${basename(folder)}.${copy}`;
      const record = isMac ? undefined : join(makePrivateFolder(join(trash, 'info')), `${name}.trashinfo`);
      if (existsSync(join(files, name)) || (record && existsSync(record))) continue;
      if (record) writeFileSync(record, recordOf(folder), { flag: 'wx', mode: 0o600 });
      move(folder, join(files, name), record);
      return join(files, name);
    }
  } catch (error) {
    const cause = `${folder} could not be moved to the trash: ${messageOf(error)}`;
    throw new BridgeError('action_failed', cause, 'Nothing was deleted. Move that folder away yourself.', {
      cause: error,
    });
  }
}

function move(folder: string, target: string, record: string | undefined): void {
  try {
    renameSync(folder, target);
  } catch (error) {
    if (!hasCode(error, 'EXDEV')) {
      if (record) rmSync(record);
      throw error;
    }
    // The trash is on another disk. The original goes only once the copy is whole.
    cpSync(folder, makePrivateFolder(target), { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
    rmSync(folder, { recursive: true });
  }
}

/** The specification asks for an escaped path, and for local time with no zone. */
function recordOf(folder: string): string {
  const now = new Date();
  const localTime = new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
  return `[Trash Info]\nPath=${folder.split('/').map(encodeURIComponent).join('/')}\nDeletionDate=${localTime}\n`;
}
