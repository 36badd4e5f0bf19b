import { accessSync, constants, statSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { within } from '../async/waiting.ts';
import type { Settings } from '../config/settings.ts';
import { BridgeError } from '../protocol/errors.ts';

/** An SSH login's PATH may lack any of these. */
const USUAL_FOLDERS = ['/usr/local/bin', '/usr/bin', '/bin', '/snap/bin'];

export interface Outcome {
  ok: boolean;
  stdout: string;
  stderr: string;
}

/** Gives the full path of the first of these commands, or paths, that can be run. */
export function findProgram(settings: Settings, ...names: string[]): string | undefined {
  const folders = [...(settings.env.PATH ?? '').split(':').filter(isAbsolute), ...USUAL_FOLDERS];
  return names.flatMap((name) => (isAbsolute(name) ? name : folders.map((folder) => join(folder, name)))).find(canRun);
}

/** Runs a short-lived program without a shell. Only running out of time, or an abort, throws. */
export async function runProgram(
  program: string,
  args: string[],
  { env, signal, ms = 15_000 }: { env?: NodeJS.ProcessEnv; signal?: AbortSignal | undefined; ms?: number } = {},
): Promise<Outcome> {
  const { execFile } = await import('node:child_process');
  const onTimeout = () =>
    new BridgeError('timed_out', `${program} did not finish in ${ms / 1000} s.`, 'Try again in a moment.');
  return within({ ms, signal, onTimeout }, (deadline) => {
    return new Promise((resolve) => {
      execFile(program, args, { env, signal: deadline }, (error, stdout, stderr) => {
        resolve({ ok: !error, stdout, stderr: stderr.trim() || (error?.message ?? '') });
      });
    });
  });
}

function canRun(file: string): boolean {
  try {
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
