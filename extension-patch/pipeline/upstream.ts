import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Settings } from '../../lib/config/settings.ts';
import { BridgeError, messageOf } from '../../lib/protocol/errors.ts';
import { EXTENSION_ID } from '../../lib/protocol/extension.ts';
import { extensionIdOf } from '../../lib/system/extension-id.ts';
import { decodeText } from '../../lib/system/text-file.ts';
import type { Manifest } from './manifest.ts';
import { replaceFolder } from './replace-folder.ts';

const NOTICE = `This folder holds a changed copy of the Playwright Extension, copyright Microsoft Corporation, under the Apache
License, Version 2.0 (https://www.apache.org/licenses/LICENSE-2.0).

browser-bridge changed manifest.json, and added bridge/, hidden-origins.json and this notice. All else is unchanged.
`;

/** Refuses a folder that is not an unpatched Playwright Extension. */
export function readUpstreamManifest(folder: string): Manifest {
  const refuse = (cause: string) =>
    new BridgeError(
      'bad_usage',
      `${folder} is not the Playwright Extension: ${cause}.`,
      `Name the folder that holds its manifest.json (<profile>/Extensions/${EXTENSION_ID}/<version>), or use --from-store.`,
    );
  let manifest: (Partial<Manifest> & { key?: unknown }) | null;
  try {
    manifest = JSON.parse(decodeText(readFileSync(join(folder, 'manifest.json'))));
  } catch (error) {
    throw refuse(`its manifest.json cannot be read (${messageOf(error)})`);
  }
  if (typeof manifest?.key !== 'string' || extensionIdOf(manifest.key) !== EXTENSION_ID)
    throw refuse('it has another id');
  if (existsSync(join(folder, 'bridge'))) throw refuse('it is a build of browser-bridge');
  const { version, background, permissions = [] } = manifest;
  if (!/^\d+(\.\d+)*$/.test(String(version)) || !Array.isArray(permissions)) throw refuse('its manifest is not valid');
  const worker = background?.service_worker;
  if (background?.type !== 'module' || typeof worker !== 'string' || !existsSync(join(folder, worker))) {
    throw refuse('its module worker is missing');
  }
  return { ...manifest, version: String(version), background };
}

/** The newest copy that the store installed in any of these profile folders. */
export function findStoreCopy(profileFolders: readonly string[]): string | undefined {
  const copies = profileFolders.flatMap((profile) => {
    const versions = join(profile, 'Extensions', EXTENSION_ID);
    return existsSync(versions) ? readdirSync(versions).map((name) => ({ name, folder: join(versions, name) })) : [];
  });
  return copies
    .filter(({ folder }) => existsSync(join(folder, 'manifest.json')))
    .sort((a, b) => b.name.localeCompare(a.name, 'en', { numeric: true }))[0]?.folder;
}

/** The person removes the store's copy to load ours, so later builds need a copy of our own. */
export function keepUpstream(settings: Settings, folder: string): void {
  replaceFolder(keptFolder(settings), (draft) => cpSync(folder, draft, { recursive: true, dereference: true }));
}

export function keptUpstream(settings: Settings): string | undefined {
  return existsSync(keptFolder(settings)) ? keptFolder(settings) : undefined;
}

export function dropUpstream(settings: Settings): void {
  rmSync(keptFolder(settings), { recursive: true, force: true });
}

export function copyUpstream(folder: string, draft: string): void {
  cpSync(folder, draft, { recursive: true });
  // The store's signatures: Chromium refuses to load a folder unpacked while they are in it.
  rmSync(join(draft, '_metadata'), { recursive: true, force: true });
  writeFileSync(join(draft, 'NOTICE-browser-bridge.txt'), NOTICE);
}

function keptFolder(settings: Settings): string {
  return join(settings.dataDir, 'upstream-extension');
}
