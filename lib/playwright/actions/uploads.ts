import { stat } from 'node:fs/promises';
import { basename } from 'node:path';
import type { ElementHandle, FileChooser } from 'playwright-core';
import { isKind, noting } from '../../async/catching.ts';
import { chunksOf } from '../../files/chunks.ts';
import { BridgeError } from '../../protocol/errors.ts';
import { mimeTypeOf } from '../internals/bundle.ts';
import type { McpTab } from '../internals/tab.ts';
import { runIsolated } from '../isolated.ts';
import { Failure } from '../page-failures.ts';
import type { Drop } from '../page-view.ts';

/** As base64, a chunk stays below the size from which V8 puts a string where it is collected late. */
const CHUNK_BYTES = 90 * 1024;
/** Enough to keep the browser busy while the next chunk is read. */
const CHUNKS_IN_FLIGHT = 4;

/** Answers the tab's file chooser. With no paths, that cancels it. */
export async function chooseFiles(tab: McpTab, paths: string[] | undefined, signal: AbortSignal): Promise<void> {
  const state = tab.modals().find(({ fileChooser }) => fileChooser);
  const chooser = state?.fileChooser;
  if (!state || !chooser) {
    throw new Failure('No file chooser is open.', "Click the page's upload field first.", { ending: 'not_done' });
  }
  if (paths && paths.length > 1 && !chooser.isMultiple()) {
    throw new BridgeError('bad_usage', 'This field takes one file.', 'Give one path. The chooser is still open.');
  }
  tab.clearModal(state);
  if (paths) await tab.act(() => setFiles(chooser, paths, signal));
}

/** Always by content: a real drag of a file that the page declined would take the tab to its `file:` URL. */
export async function dropFiles(tab: McpTab, element: ElementHandle, drop: Drop, signal: AbortSignal): Promise<void> {
  await tab.act(async () => {
    if (await byContent(element, drop.paths, signal, 'drop', drop.data)) return;
    const remedy = "Drop on the page's drop zone, or click its upload field and use browser_file_upload.";
    throw new BridgeError('action_failed', 'That element does not accept a drop.', remedy);
  });
}

async function setFiles(chooser: FileChooser, paths: string[], signal: AbortSignal): Promise<void> {
  try {
    await chooser.setFiles(paths);
  } catch (error) {
    // Chromium's answer while the extension's "Allow access to file URLs" is off.
    if (!isKind(error, /Not allowed/)) throw error;
    await byContent(chooser.element(), paths, signal, 'choose');
  }
}

async function byContent(
  element: ElementHandle,
  paths: string[],
  signal: AbortSignal,
  use: 'choose' | 'drop',
  ...args: unknown[]
): Promise<unknown> {
  const inPage = (exported: string, ...given: unknown[]) => runIsolated({ element }, 'uploads', exported, ...given);
  const files = await Promise.all(paths.map(describeFile));
  await inPage('begin', paths.length);
  try {
    const inFlight: Promise<unknown>[] = [];
    for (const [index, path] of paths.entries()) {
      let place = 0;
      for await (const chunk of chunksOf(path, CHUNK_BYTES)) {
        signal.throwIfAborted();
        const sent = inPage('addChunk', index, place++, chunk.toString('base64'));
        // Its failure is thrown when its turn comes.
        sent.catch(noting('sending a part of a file'));
        if (inFlight.push(sent) === CHUNKS_IN_FLIGHT) await inFlight.shift();
      }
    }
    await Promise.all(inFlight);
    signal.throwIfAborted();
    return await inPage(use, files, ...args);
  } finally {
    inPage('forget').catch(noting('freeing the parts of a file'));
  }
}

async function describeFile(path: string): Promise<object> {
  return { name: basename(path), type: mimeTypeOf(path) ?? '', lastModified: (await stat(path)).mtimeMs };
}
