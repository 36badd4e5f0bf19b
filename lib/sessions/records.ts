import { existsSync, readdirSync, rmSync } from 'node:fs';
import { uptime } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod';
import type { Settings } from '../config/settings.ts';
import { RESUME_MS } from '../protocol/caller.ts';
import { hasCode } from '../protocol/errors.ts';
import { isStillRunning } from '../system/processes.ts';
import { readStoredJson, writeAtomically, writeStoredJson } from '../system/stored-data.ts';

/** Each running session keeps a file that says what state it is in. A second file beside it asks it to stop. */

/** The clock may have been set since the machine started. */
const BOOT_SLACK_MS = 60_000;

const recordSchema = z.object({
  format: z.literal(1),
  id: z.string().regex(/^\w+$/),
  pid: z.number(),
  /** Tells its process from a later one with the same pid. An older release writes none. */
  processTag: z.string().optional(),
  /** How many processes ran the session before this one. */
  resumes: z.number().optional(),
  command: z.string(),
  grant: z.string().nullable(),
  caller: z.string(),
  profile: z.string(),
  space: z.string().nullable(),
  state: z.enum(['not_connected', 'active', 'paused', 'needs_human', 'disconnected', 'stopped']),
  /** Why the person is needed, or why the session has stopped. */
  reason: z.string().nullable(),
  startedAt: z.iso.datetime(),
  endsAt: z.iso.datetime().nullable(),
  /** Of a disconnected session, which has no process: until when the guard keeps it for its caller. */
  resumableUntil: z.iso.datetime().optional(),
  lastAction: z.object({ tool: z.string(), at: z.iso.datetime() }).nullable(),
});
export type SessionRecord = z.infer<typeof recordSchema>;

/** Oldest first. The files of a process that was killed are removed on the way. */
export function listSessions(settings: Settings): SessionRecord[] {
  const names = existsSync(folderOf(settings)) ? readdirSync(folderOf(settings)) : [];
  const bootedAt = Date.now() - uptime() * 1000 - BOOT_SLACK_MS;
  return names
    .flatMap((name) => /^(\w+)\.json$/.exec(name)?.[1] ?? [])
    .flatMap((id) => {
      const record = readRecord(settings, id);
      if (record?.resumableUntil && Date.parse(record.resumableUntil) - RESUME_MS > bootedAt) {
        // The request to stop stays, for the process that will try to resume the session.
        if (isStopRequested(settings, id)) return [];
        if (Date.parse(record.resumableUntil) > Date.now()) return record;
      } else if (record && isStillRunning(record.processTag ?? String(record.pid), Date.parse(record.startedAt))) {
        return record;
      }
      removeRecord(settings, id);
      return [];
    })
    .sort((a, b) => a.startedAt.localeCompare(b.startedAt));
}

export function writeRecord(settings: Settings, record: SessionRecord): void {
  writeStoredJson(join(folderOf(settings), `${record.id}.json`), record);
}

export function removeRecord(settings: Settings, id: string): void {
  for (const name of [`${id}.json`, `${id}.stop`]) rmSync(join(folderOf(settings), name), { force: true });
}

/** A file and not a signal, because a process id may have passed to another program. */
export function requestStop(settings: Settings, id: string): void {
  writeAtomically(join(folderOf(settings), `${id}.stop`), '');
}

export function isStopRequested(settings: Settings, id: string): boolean {
  return existsSync(join(folderOf(settings), `${id}.stop`));
}

export function readRecord(settings: Settings, id: string): SessionRecord | undefined {
  try {
    return readStoredJson(join(folderOf(settings), `${id}.json`), recordSchema);
  } catch (error) {
    if (hasCode(error, 'bad_settings')) return undefined;
    throw error;
  }
}

function folderOf(settings: Settings): string {
  return join(settings.stateDir, 'sessions');
}
