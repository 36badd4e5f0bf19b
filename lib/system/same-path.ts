import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';

/** Follows symbolic links where the paths exist, as browsers do when they record a folder. */
export function isSamePath(one: string, other: string): boolean {
  const real = (path: string) => (existsSync(path) ? realpathSync(path) : resolve(path));
  return real(one) === real(other);
}
