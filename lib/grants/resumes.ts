import { join } from 'node:path';
import * as z from 'zod';
import { ignoring } from '../async/catching.ts';
import type { Settings } from '../config/settings.ts';
import { readStoredJson, writeStoredJson } from '../system/stored-data.ts';

/**
 * When each grant was last resumed. A Stop waits in the browser until a process sees it, which may be after the person
 * has run `grant set --resume`. This is not in the grant's own file, since an older bridge refuses a field that it lacks.
 */

const Resume = z.object({ format: z.literal(1), at: z.iso.datetime() });

export function noteResume(settings: Settings, name: string, at: number): void {
  if (wasResumedSince(settings, name, at)) return;
  writeStoredJson(fileOf(settings, name), { format: 1, at: new Date(at).toISOString() });
}

/** With a damaged record the Stop holds. */
export function wasResumedSince(settings: Settings, name: string, at: number): boolean {
  try {
    return Date.parse(readStoredJson(fileOf(settings, name), Resume)?.at ?? '') >= at;
  } catch (error) {
    return ignoring('bad_settings')(error) ?? false;
  }
}

function fileOf(settings: Settings, name: string): string {
  return join(settings.stateDir, 'resumes', `${name}.json`);
}
