import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { hasCode } from '../protocol/errors.ts';

/**
 * Tells what a live process holds from what a killed one left behind. A pid alone cannot, since the system gives it
 * out again. So a process signs with a tag: its pid, and a mark that is made from the moment when it started.
 */

/**
 * Stands between the pid and the mark. An older release knows only pids, and reads a tag as a number. With this many
 * zeros that number is exactly the pid, so the two releases respect each other's locks.
 */
const SEPARATOR = `.${'0'.repeat(20)}`;
/** Linux counts in hundredths of a second, whatever the kernel's own tick is. */
const TICK_MS = 10;
/** The system gives the time of a start in whole seconds. */
const START_SLACK_MS = 2000;
/** The command line of a bridge, and of anything that may be one. */
export const BRIDGE_PROGRAM = /\bdist\/cli\.cjs\b/;
const ANY_NODE_PROGRAM = /\bnode|\bdist\/cli\.cjs\b/;

export interface ProcessFacts {
  /** The same for as long as the process lives, even if the clock is set meanwhile. */
  start: string;
  startedAt: number;
  commandLine: string;
  /** It has ended, and its parent has not collected it. */
  isZombie: boolean;
}

let ownTag: string | undefined;

export function tagOfThisProcess(): string {
  ownTag ??= tagOf(process.pid, factsOf(process.pid));
  return ownTag;
}

/**
 * Whether the process that signed with this tag at that time still runs. Where the system will not say, it does.
 * A bare pid is an older release's. It counts for a process that was running by then, and whose command line fits.
 */
export function isStillRunning(tag: string, signedAt: number, program = ANY_NODE_PROGRAM): boolean {
  if (tag === tagOfThisProcess()) return true;
  const pid = Number.parseInt(tag, 10);
  if (!exists(pid)) return false;
  const facts = factsOf(pid);
  if (!facts) return true;
  if (facts.isZombie) return false;
  if (tag.includes(SEPARATOR)) return tag === tagOf(pid, facts);
  return program.test(facts.commandLine) && facts.startedAt <= signedAt + START_SLACK_MS;
}

function tagOf(pid: number, facts: ProcessFacts | undefined): string {
  if (!facts) return String(pid);
  return `${pid}${SEPARATOR}${createHash('sha256').update(facts.start).digest().readUIntBE(0, 6)}`;
}

function exists(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return hasCode(error, 'EPERM');
  }
}

function factsOf(pid: number): ProcessFacts | undefined {
  return existsSync('/proc/self/stat') ? factsFromProc(pid) : factsFromPs(pid);
}

export function factsFromProc(pid: number): ProcessFacts | undefined {
  const read = (name: string) => readFileSync(`/proc/${name}`, 'utf8');
  try {
    const stat = read(`${pid}/stat`);
    // The program's name comes first, in brackets, and may hold anything. The third field follows it.
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    const ticksSinceBoot = Number(fields[19]);
    const bootedAt = Number(/^btime (\d+)/m.exec(read('stat'))?.[1]) * 1000;
    return {
      start: `${read('sys/kernel/random/boot_id')} ${ticksSinceBoot}`,
      startedAt: bootedAt + ticksSinceBoot * TICK_MS,
      commandLine: read(`${pid}/cmdline`).replaceAll('\0', ' ').trim(),
      isZombie: fields[0] === 'Z',
    };
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ESRCH', 'EACCES', 'EPERM')) return undefined;
    throw error;
  }
}

/** For macOS, which has no /proc. Its kernel notes the time of a start once, so setting the clock does not move it. */
export function factsFromPs(pid: number): ProcessFacts | undefined {
  const args = ['-ww', '-o', 'state=', '-o', 'lstart=', '-o', 'command=', '-p', String(pid)];
  const { stdout } = spawnSync('/bin/ps', args, { encoding: 'utf8', env: { LC_ALL: 'C', TZ: 'UTC0' }, timeout: 5000 });
  const [, state, start, commandLine] = /^\s*(\S+)\s+(\w+ \w+ +\d+ [\d:]+ \d{4}) *(.*)/.exec(stdout ?? '') ?? [];
  if (!state || !start || commandLine === undefined) return undefined;
  return { start, startedAt: Date.parse(`${start} UTC`), commandLine, isZombie: state.startsWith('Z') };
}
