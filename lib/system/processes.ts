import { hasCode } from '../protocol/errors.ts';

/** For telling what a live process holds from what a killed one left behind. */
export function isAlive(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return hasCode(error, 'EPERM');
  }
}
