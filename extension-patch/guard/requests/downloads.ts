import { noting } from '../../../lib/async/catching.ts';
import { sleep } from '../../../lib/async/waiting.ts';
import { blockedOrigin } from '../../../lib/policy/origins.ts';
import { BridgeError } from '../../../lib/protocol/errors.ts';
import { LIMITS, tooLarge } from '../../../lib/protocol/limits.ts';
import type { Download } from '../../../lib/protocol/requests/downloads.ts';
import type { Session } from '../sessions/session.ts';
import { isDownloadImminent, takeCause } from './download-causes.ts';

/** The browser has no event for progress. */
const POLL_MS = 50;
/** The events that tell of a download's cause may come just after the download. */
const CAUSE_TRIES = 10;
const HARMLESS = ['safe', 'accepted', 'allowlistedByPolicy', 'deepScannedSafe', 'asyncScanning'];

/** The sessions' downloads, by the browser's id. The person's are never here. */
const downloads = new Map<number, { session: Session; download: Download; finishing: AbortController }>();

export async function listDownloads(session: Session): Promise<Download[]> {
  while (await isDownloadImminent(session)) await sleep(10, session.ended);
  return [...downloads.values()].filter((each) => each.session === session).map(({ download }) => download);
}

export async function finishDownload(session: Session, id: number, leave: boolean): Promise<void> {
  if (downloads.get(id)?.session !== session) return;
  downloads.get(id)?.finishing.abort();
  downloads.delete(id);
  if (!leave) await discard(id);
}

export async function onDownloadCreated({ id, finalUrl, state }: chrome.downloads.DownloadItem): Promise<void> {
  // The browser also announces its history, when it first loads it.
  if (state !== 'in_progress') return;
  let session = await takeCause(finalUrl);
  for (let tries = 0; session === null && tries < CAUSE_TRIES; tries++) {
    await sleep(POLL_MS);
    session = await takeCause(finalUrl);
  }
  if (!session) return;

  const download: Download = { id, state: 'running', path: '', receivedBytes: 0 };
  const finishing = new AbortController();
  downloads.set(id, { session, download, finishing });
  const { ended } = session;
  const abandon = () => finishDownload(session, id, download.state === 'held').catch(noting('discarding a download'));
  if (ended.aborted) return abandon();
  ended.addEventListener('abort', abandon, { signal: finishing.signal });
  await follow(session, download);
  if (!ended.aborted) session.peer?.emit('downloads.ended', {});
}

async function follow(session: Session, download: Download): Promise<void> {
  while (downloads.has(download.id)) {
    const [item] = await chrome.downloads.search({ id: download.id });
    const error = item ? problemWith(item, session) : interrupted('USER_CANCELED');
    if (!item || error) {
      await discard(download.id);
      Object.assign(download, { state: 'failed', path: '', error: error?.toJSON() });
      return;
    }
    const state = item.state === 'complete' ? 'complete' : HARMLESS.includes(item.danger) ? 'running' : 'held';
    Object.assign(download, { state, path: item.filename, receivedBytes: item.bytesReceived });
    if (state === 'complete') return;
    await sleep(POLL_MS);
  }
}

function problemWith(item: chrome.downloads.DownloadItem, session: Session): BridgeError | undefined {
  if ([item.url, item.finalUrl].some((url) => session.origins.hides(url))) return blockedOrigin('Its source');
  if (!session.record.policy.permissions.includes('files')) {
    const remedy = `Ask the person to run: browser-bridge grant set ${session.record.grant} --allow files`;
    return new BridgeError('not_permitted', 'It needs the permission "files", and was cancelled.', remedy);
  }
  if (Math.max(item.totalBytes, item.bytesReceived) > LIMITS.fileBytes) {
    return tooLarge('The file', LIMITS.fileBytes, 'Ask the person to download it.');
  }
  return item.state === 'interrupted' ? interrupted(item.error ?? 'unknown') : undefined;
}

function interrupted(reason: string): BridgeError {
  const remedy = reason.startsWith('USER_') ? 'Ask the person before you try again.' : 'Try again.';
  return new BridgeError('action_failed', `The browser gave it up (${reason}).`, remedy);
}

/** Whatever state it is in, one of the first two steps applies. */
async function discard(id: number): Promise<void> {
  await chrome.downloads.cancel(id).catch(noting('cancelling a download'));
  await chrome.downloads.removeFile(id).catch(noting("removing a download's file"));
  await chrome.downloads.erase({ id });
}
