import { HIDDEN_ORIGINS_FILE } from '../../../lib/protocol/extension.ts';

/** What the pipeline wrote into this build of the extension. */

export function buildId(): string {
  return chrome.runtime.getManifest().version_name?.split('+')[1] ?? '';
}

/** The origins that the settings hid from everyone at that time. */
export async function hiddenOriginsOfBuild(): Promise<string[]> {
  return (await fetch(`/${HIDDEN_ORIGINS_FILE}`)).json();
}
