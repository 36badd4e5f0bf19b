/** The build that each profile's browser was last seen running. Only a hint: the guard's hello has the last word. */

import { createHash } from 'node:crypto';
import { join } from 'node:path';
import type { Profile } from '../browsers/browser.ts';
import { readBrowserJson, textAt } from '../browsers/browser-files.ts';
import type { Settings } from '../config/settings.ts';
import { BridgeError } from '../protocol/errors.ts';
import { writeStoredJson } from '../system/stored-data.ts';

/** The folder is ours, but the browser may still run the worker of the extension that was there before. */
export const FOREIGN_BUILD = 'foreign';

export function loadedBuild(settings: Settings, profile: Profile): string | undefined {
  try {
    return textAt(readBrowserJson(loadedBuildFile(settings, profile)), 'build');
  } catch (error) {
    // The next connection replaces a damaged record.
    if (error instanceof BridgeError) return undefined;
    throw error;
  }
}

export function noteLoadedBuild(settings: Settings, profile: Profile, build: string): void {
  if (loadedBuild(settings, profile) !== build)
    writeStoredJson(loadedBuildFile(settings, profile), { format: 1, build });
}

/** Named by the profile's folder, because its id changes with BRIDGE_BROWSER. */
export function loadedBuildFile(settings: Settings, profile: Profile): string {
  const name = createHash('sha256').update(profile.folder).digest('hex').slice(0, 32);
  return join(settings.stateDir, 'loaded-builds', `${name}.json`);
}
