import { pollUntil } from '../async/waiting.ts';
import type { Settings } from '../config/settings.ts';
import { stopGrant } from '../grants/changes.ts';
import { findGrant } from '../grants/store.ts';
import { BridgeError } from '../protocol/errors.ts';
import { listSessions, requestStop, type SessionRecord } from './records.ts';

const STOP_MS = 5000;

/** Stops these sessions and their grants. It resolves once each session says that it has stopped. */
export async function stopSessions(settings: Settings, records: SessionRecord[], signal: AbortSignal): Promise<void> {
  for (const { id } of records) requestStop(settings, id);
  for (const grant of new Set(records.map((record) => record.grant))) await stopGrantOnce(settings, grant);

  const running = () =>
    listSessions(settings).filter(({ id, state }) => state !== 'stopped' && records.some((each) => each.id === id));
  const onTimeout = () =>
    new BridgeError(
      'timed_out',
      `No answer from ${running()
        .map(({ id, pid }) => `session ${id} (process ${pid})`)
        .join(', ')}. It will stop as soon as it runs again.`,
      "Press Stop in the extension's popup, which does not need that process, or end the process.",
    );
  await pollUntil({ ms: STOP_MS, everyMs: 25, signal, onTimeout }, () => running().length === 0);
}

/** A second stop would move the time of the first past a Resume that the person has pressed since. */
export async function stopGrantOnce(settings: Settings, name: string | null): Promise<void> {
  if (name !== null && findGrant(settings, name)?.stoppedAt === null) await stopGrant(settings, name);
}
