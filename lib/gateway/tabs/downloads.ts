import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { noting } from '../../async/catching.ts';
import { oneAtATime, sleep } from '../../async/waiting.ts';
import { type FileArea, safeFileName } from '../../files/area.ts';
import { chunksOf } from '../../files/chunks.ts';
import type { Link } from '../../link/link.ts';
import { BridgeError, hasCode, toBridgeError } from '../../protocol/errors.ts';
import type { Download } from '../../protocol/requests/downloads.ts';
import { fromWireError } from '../../protocol/wire.ts';
import { Recent } from '../../system/recent.ts';
import { fromBridge, type Outcome, type Part, type SavedFile } from '../outcome.ts';

/** How long a call waits for a download before it says that the download goes on. */
const WAIT_MS = 20_000;
const POLL_MS = 50;
const CHUNK_BYTES = 1024 * 1024;
/** Of the downloads that end between two calls, the latest this many are reported one by one. */
const MOST_REPORTED = 200;

/** Moves the downloads that a session caused into its file area as they end, and tells the agent of each once. */
export class Downloads {
  private readonly inOrder = oneAtATime();
  private ended = new Recent<SavedFile | BridgeError>({ entries: MOST_REPORTED });
  private waitedFor = new Set<number>();
  private unfinished: Download[] = [];

  constructor(
    private readonly link: Link,
    private readonly area: FileArea,
  ) {
    link.on('downloads.ended', () => void this.collect().catch(noting('collecting downloads')));
  }

  /** Adds what has become of downloads to a call's outcome. A call waits only for those that are new. */
  async report(outcome: Outcome, signal: AbortSignal): Promise<Outcome> {
    // The call itself is done. If the link has gone, the next call says so.
    await this.waitWhile(({ id }) => !this.waitedFor.has(id), signal).catch(noting('waiting for downloads'));
    // Nobody reads the result of a cancelled call.
    if (signal.aborted) return outcome;
    const { entries, dropped } = this.ended.list();
    this.ended = new Recent({ entries: MOST_REPORTED });
    const failures = entries.flatMap(({ item }) => (item instanceof BridgeError ? item : []));
    const saved = entries.flatMap(({ item }) => (item instanceof BridgeError ? [] : item));
    const notes = [
      ...(dropped ? [`${dropped} earlier downloads are left out. browser_files lists those that were saved.`] : []),
      ...failures.map(({ code, message, remedy }) => `${code}: a download failed. ${message} ${remedy}`),
      ...this.unfinished.map(describeUnfinished),
    ];
    const parts: Part[] = [...outcome.parts, ...notes.map((note) => fromBridge(`- ${note}`, 'Events'))];
    return { ...outcome, parts, saved: [...(outcome.saved ?? []), ...saved] };
  }

  /** Waits for every download that is running, for as long as a call may. */
  settle(signal: AbortSignal): Promise<void> {
    return this.waitWhile(() => true, signal);
  }

  private async waitWhile(matters: (download: Download) => boolean, signal: AbortSignal): Promise<void> {
    const deadline = Date.now() + WAIT_MS;
    await this.collect();
    while (this.unfinished.some((each) => each.state === 'running' && matters(each)) && Date.now() < deadline) {
      await sleep(POLL_MS, signal);
      await this.collect();
    }
    this.waitedFor = new Set(this.unfinished.map(({ id }) => id));
  }

  private collect(): Promise<void> {
    return this.inOrder(async () => {
      const all = await this.link.request('downloads.list', {});
      this.unfinished = all.filter(({ state }) => state === 'running' || state === 'held');
      for (const { id, path, error } of all.filter((each) => !this.unfinished.includes(each))) {
        const failure = error ? fromWireError(error) : await this.store(path).catch(explain);
        if (failure) this.ended.add(failure);
        await this.link.request('downloads.finish', { id, leave: hasCode(failure, 'disk_access_needed') });
      }
    });
  }

  private async store(path: string): Promise<undefined> {
    const { size } = await stat(path);
    const name = await this.area.write(safeFileName(basename(withoutNumber(path))), chunksOf(path, CHUNK_BYTES));
    this.ended.add({ title: 'Download', name, size });
  }
}

/** The browser numbers a file whose name is taken, and the number would tell what the person's folder holds. */
function withoutNumber(path: string): string {
  const plain = path.replace(/ \(\d+\)((?:\.[^./]*){0,2})$/, '$1');
  return existsSync(plain) ? plain : path;
}

function describeUnfinished({ state, path, receivedBytes }: Download): string {
  if (state === 'held') return 'The browser distrusts a download, and holds it until the person chooses to keep it.';
  if (!path) return 'A download waits for the person to choose a folder, because their browser asks for one each time.';
  return `A download is still running (${receivedBytes} bytes so far). browser_files waits for it.`;
}

/** A system error names a path in the person's folders, which is not the agent's to know. */
function explain(error: unknown): BridgeError {
  if (hasCode(error, 'EPERM', 'EACCES')) {
    const remedy = "It is in the person's download folder. On a Mac, ask them to give Remote Login full disk access.";
    return new BridgeError('disk_access_needed', 'The bridge may not read it.', remedy);
  }
  if (hasCode(error, 'ENOENT')) return new BridgeError('not_found', 'Something else moved it first.', 'Try again.');
  return toBridgeError(error);
}
