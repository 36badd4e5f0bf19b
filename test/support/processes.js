/**
 * No process outlives the tests that started it.
 *
 * A process is known by a mark that it inherits: its limit on file locks, which Linux shows in /proc and does not
 * enforce. A process group, a parent or a variable would not do, because browsers detach, sshd clears the
 * environment, and Chromium overwrites its own. A mark is the run's number, followed by the pid of whoever set it.
 */
import { execFileSync, spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, statfsSync } from 'node:fs';
import { freemem, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { until } from './wait.js';

const PIDS = 10_000_000;
const ROOM_BYTES = 6e9;
const SWEEPER = fileURLToPath(new URL('sweeper.js', import.meta.url));

/**
 * Begins a run in this process. Once it calls the function that this gives, or dies in any way, every process that
 * it has started since is ended, and their temporary files are removed.
 */
export function beginRun() {
  const run = randomInt(100_000_000, 900_000_000);
  process.env.TMPDIR = mkdtempSync(join(quickestFolder(), 'bb-'));
  // Unmarked and detached, so that whatever ends the run spares it.
  const args = ['--locks=unlimited:', process.execPath, SWEEPER, run, process.pid, process.env.TMPDIR];
  const sweeper = spawn('prlimit', args, { detached: true, stdio: ['pipe', 'ignore', 'inherit'] });
  sweeper.unref();
  setMark(run);
  return async () => {
    sweeper.ref();
    sweeper.stdin.end();
    await once(sweeper, 'exit');
  };
}

/** Begins a part of the run in this process, and gives a function that ends every process started in that part. */
export function beginPart() {
  const mark = setMark(runOf(markOf(process.pid)));
  return () => endMarked((each) => each === mark);
}

/** Ends the run's processes, but for the one that began it. */
export function endRun(run, firstPid) {
  return endMarked((mark, pid) => runOf(mark) === run && pid !== firstPid);
}

/** Empty for a process that has gone. */
export function procFile(pid, name) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch (error) {
    if (['ENOENT', 'ESRCH', 'EACCES'].includes(error.code)) return '';
    throw error;
  }
}

/** A process that has ended is listed until its parent asks how, which in a container may be never. */
export function isAlive(pid) {
  return /^State:\s+[^ZX\s]/m.test(procFile(pid, 'status'));
}

export function allPids() {
  return readdirSync('/proc').map(Number).filter(Boolean);
}

/** Browsers and npm write gigabytes in a run. In a container, the memory's folder is small and can run no program. */
function quickestFolder() {
  const mount = procFile(process.pid, 'mounts')
    .match(/^\S+ \/dev\/shm tmpfs .*/gm)
    ?.at(-1);
  if (!mount || mount.includes('noexec') || freemem() < ROOM_BYTES) return tmpdir();
  const { bavail, bsize } = statfsSync('/dev/shm');
  return bavail * bsize < ROOM_BYTES ? tmpdir() : '/dev/shm';
}

/** One of them may start another meanwhile, so this looks until it finds none. */
function endMarked(isWanted) {
  return until('the last processes to end', () => {
    const left = allPids().filter((pid) => pid !== process.pid && isWanted(markOf(pid), pid) && isAlive(pid));
    for (const pid of left) kill(pid);
    return left.length === 0;
  });
}

function kill(pid) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

function setMark(run) {
  if (!run) throw new Error('This process is not part of a run of tests.');
  const mark = run * PIDS + process.pid;
  execFileSync('prlimit', [`--pid=${process.pid}`, `--locks=${mark}:`]);
  return mark;
}

/** NaN for a process without one, which equals no mark. */
function markOf(pid) {
  return Number(/^Max file locks +(\d+)/m.exec(procFile(pid, 'limits'))?.[1]);
}

function runOf(mark) {
  return Math.floor(mark / PIDS);
}
