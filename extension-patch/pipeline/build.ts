import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Settings } from '../../lib/config/settings.ts';
import { BUILD_FILE, HIDDEN_ORIGINS_FILE } from '../../lib/protocol/extension.ts';
import { withLock } from '../../lib/system/lock.ts';
import { PACKAGE_ROOT, VERSION } from '../../lib/system/package.ts';
import { type Manifest, patchManifest, WORKER_ENTRY } from './manifest.ts';
import { replaceFolder } from './replace-folder.ts';
import { copyUpstream, dropUpstream, keepUpstream, keptUpstream, readUpstreamManifest } from './upstream.ts';

/** The guard and its pages, as scripts/build.js compiled them. */
const OUR_FILES = join(PACKAGE_ROOT, 'dist', 'extension');

export interface BuildInfo {
  format: 1;
  version: string;
  /** Changes whenever our files do. */
  build: string;
  /** The version of the Playwright Extension that was patched, if one was. */
  upstream: string | null;
}

/** A folder of the Playwright Extension to patch; `kept` for the one patched last, if any; `none` for ours alone. */
export type BuildSource = { from: string } | 'kept' | 'none';

/** Writes the folder that the person loads unpacked. If it fails, the last good build stays. */
export function buildExtension(settings: Settings, source: BuildSource = 'kept'): Promise<BuildInfo> {
  return withBuildLock(settings, () => build(settings, source));
}

/** Builds unless the folder holds this release's build already. */
export async function ensureExtensionBuilt(settings: Settings): Promise<void> {
  const isCurrent = () => readBuildInfo(settings.extensionDir)?.build === currentBuild();
  if (!isCurrent()) await withBuildLock(settings, () => isCurrent() || build(settings, 'kept'));
}

/** Sessions that start together must not swap the folder from under the browser that the first has started. */
function withBuildLock<T>(settings: Settings, work: () => T): Promise<T> {
  return withLock(join(settings.stateDir, 'extension.lock'), work);
}

function build(settings: Settings, source: BuildSource): BuildInfo {
  const folder = typeof source === 'object' ? source.from : source === 'kept' ? keptUpstream(settings) : undefined;
  const upstream = folder ? readUpstreamManifest(folder) : undefined;
  const info: BuildInfo = { format: 1, version: VERSION, build: currentBuild(), upstream: upstream?.version ?? null };

  if (typeof source === 'object') keepUpstream(settings, source.from);
  replaceFolder(settings.extensionDir, (draft) => {
    const kept = upstream && keptUpstream(settings);
    if (kept) copyUpstream(kept, draft);
    cpSync(OUR_FILES, join(draft, 'bridge'), { recursive: true });
    writeFileSync(join(draft, WORKER_ENTRY), workerEntry(upstream));
    writeJson(join(draft, 'manifest.json'), patchManifest(upstream, info));
    writeJson(join(draft, HIDDEN_ORIGINS_FILE), settings.hiddenOrigins);
    writeJson(join(draft, BUILD_FILE), info);
  });
  if (source === 'none') dropUpstream(settings);
  return info;
}

/** The build that this release of the bridge writes. */
export function currentBuild(): string {
  return readFileSync(join(OUR_FILES, 'build-id.txt'), 'utf8');
}

export function readBuildInfo(folder: string): BuildInfo | undefined {
  const file = join(folder, BUILD_FILE);
  try {
    return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
  } catch {
    return undefined;
  }
}

/** Modules run in the order of their imports, so upstream's worker finds the stubs in place. */
function workerEntry(upstream: Manifest | undefined): string {
  const modules = ['./guard.js', ...(upstream ? [`../${upstream.background.service_worker.replace(/^\//, '')}`] : [])];
  return modules.map((module) => `import ${JSON.stringify(module)};\n`).join('');
}

function writeJson(file: string, value: unknown): void {
  writeFileSync(file, `${JSON.stringify(value, null, 2)}\n`);
}
