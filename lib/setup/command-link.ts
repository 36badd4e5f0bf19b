import { existsSync, lstatSync, mkdirSync, readFileSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Settings } from '../config/settings.ts';
import { LAUNCHER } from '../system/package.ts';
import { isSamePath } from '../system/same-path.ts';

/** `copy` is a link to another copy of this package; `foreign` is anything else, and is never touched. */
export type LinkState = 'ours' | 'absent' | 'broken' | 'copy' | 'foreign';

export function commandLink(settings: Settings): string {
  return join(settings.home, '.local/bin/browser-bridge');
}

export function commandLinkState(settings: Settings): LinkState {
  const link = commandLink(settings);
  const stats = lstatSync(link, { throwIfNoEntry: false });
  if (!stats) return 'absent';
  if (!existsSync(link)) return 'broken';
  if (!stats.isSymbolicLink()) return 'foreign';
  if (isSamePath(link, LAUNCHER)) return 'ours';
  const manifest = join(realpathSync(link), '../../package.json');
  return existsSync(manifest) && /"name":\s*"browser-bridge"/.test(readFileSync(manifest, 'utf8')) ? 'copy' : 'foreign';
}

/** Gives whether the link is ours now. */
export function linkCommand(settings: Settings): boolean {
  const state = commandLinkState(settings);
  if (state === 'ours' || state === 'foreign') return state === 'ours';
  const link = commandLink(settings);
  mkdirSync(dirname(link), { recursive: true });
  rmSync(link, { force: true });
  symlinkSync(LAUNCHER, link);
  return true;
}
