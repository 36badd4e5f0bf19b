import { join } from 'node:path';
import type { Settings } from '../../config/settings.ts';
import { withLock } from '../../system/lock.ts';

/** Longer than any start or stop. */
const WAIT_MS = 90_000;

/** Lets one caller at a time create, start, stop or remove a profile, in whatever case it spells the name. */
export function withProfileLock<T>(
  settings: Settings,
  name: string,
  signal: AbortSignal,
  work: () => Promise<T>,
): Promise<T> {
  return withLock(join(settings.stateDir, 'locks', `profile-${name.toLowerCase()}`), work, { ms: WAIT_MS, signal });
}
