import { lstatSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { ignoring } from '../async/catching.ts';
import { pollUntil } from '../async/waiting.ts';
import { BridgeError, hasCode } from '../protocol/errors.ts';
import { BRIDGE_PROGRAM, isStillRunning, tagOfThisProcess } from './processes.ts';
import { makePrivateFolder } from './stored-data.ts';

/** A lock is a symbolic link to its holder's tag, because that is made with its content in one step. */

const WAIT_MS = 10_000;
const TRY_EVERY_MS = 10;
/** On macOS each look at a holder runs a program. */
const TRIES_PER_LOOK = 25;

/** Runs work while no other process does, so that neither loses the other's change. `ms` bounds the wait for that. */
export async function withLock<T>(
  lock: string,
  work: () => T | Promise<T>,
  { ms = WAIT_MS, signal }: { ms?: number; signal?: AbortSignal } = {},
): Promise<T> {
  makePrivateFolder(dirname(lock));
  const onTimeout = () =>
    new BridgeError('timed_out', `Another process holds ${lock}.`, 'Try again. If it repeats, remove that file.');
  let tries = 0;
  await pollUntil({ ms, signal, everyMs: TRY_EVERY_MS, onTimeout }, () =>
    tries++ % TRIES_PER_LOOK ? take(lock) : takeOrBreak(lock),
  );
  try {
    return await work();
  } finally {
    rmSync(lock, { force: true });
  }
}

function take(lock: string): boolean {
  try {
    symlinkSync(tagOfThisProcess(), lock);
    return true;
  } catch (error) {
    if (hasCode(error, 'EEXIST')) return false;
    throw error;
  }
}

/**
 * If two waiters both removed a dead holder's lock, the slower would remove the one that the faster has since taken. So
 * the removal has a lock of its own, which is broken in the same way if its holder dies.
 */
function takeOrBreak(lock: string): boolean {
  if (take(lock)) return true;
  const holder = holderOf(lock);
  // A lock that is wrongly thought held stops every later command, so its holder must be a bridge for certain.
  if (!holder || isStillRunning(holder.tag, holder.since, BRIDGE_PROGRAM)) return false;
  const breaking = `${lock}.breaking`;
  if (!takeOrBreak(breaking)) return false;
  try {
    if (isDeepStrictEqual(holderOf(lock), holder)) rmSync(lock, { force: true });
    return take(lock);
  } finally {
    rmSync(breaking, { force: true });
  }
}

/** The time is read last, so that it is never older than the tag's own. */
function holderOf(lock: string): { tag: string; since: number } | undefined {
  try {
    return { tag: readlinkSync(lock), since: lstatSync(lock).mtimeMs };
  } catch (error) {
    return ignoring('ENOENT')(error);
  }
}
