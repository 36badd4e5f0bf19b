import { readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { pollUntil } from '../async/waiting.ts';
import { BridgeError, hasCode } from '../protocol/errors.ts';
import { isAlive } from './processes.ts';
import { makePrivateFolder } from './stored-data.ts';

const WAIT_MS = 10_000;

/** Runs work while no other process does, so that neither loses the other's change. `ms` bounds the wait for that. */
export async function withLock<T>(
  lock: string,
  work: () => T | Promise<T>,
  { ms = WAIT_MS, signal }: { ms?: number; signal?: AbortSignal } = {},
): Promise<T> {
  makePrivateFolder(dirname(lock));
  const onTimeout = () =>
    new BridgeError('timed_out', `Another process holds ${lock}.`, 'Try again. If it repeats, remove that file.');
  await pollUntil({ ms, signal, everyMs: 10, onTimeout }, () => take(lock));
  try {
    return await work();
  } finally {
    rmSync(lock, { force: true });
  }
}

/** The lock is a symbolic link to its holder's pid, because that is made with its content in one step. */
function take(lock: string): boolean {
  try {
    symlinkSync(String(process.pid), lock);
    return true;
  } catch (error) {
    if (!hasCode(error, 'EEXIST')) throw error;
  }
  const holder = holderOf(lock);
  // The holder may have let go and exited since, and another have taken its place.
  if (holder && !isAlive(holder) && holderOf(lock) === holder) rmSync(lock, { force: true });
  return false;
}

function holderOf(lock: string): number | undefined {
  try {
    return Number(readlinkSync(lock));
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return undefined;
    throw error;
  }
}
