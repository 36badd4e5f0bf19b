import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { endProcess } from './wait.js';

/** An X server of the test's own. */
export async function startDisplay() {
  const args = ['-displayfd', '3', '-screen', '0', '1280x900x24', '-nolisten', 'tcp', '-noreset'];
  const xvfb = spawn('Xvfb', args, { stdio: ['ignore', 'ignore', 'ignore', 'pipe'] });
  const [number] = await once(xvfb.stdio[3], 'data');
  return { name: `:${String(number).trim()}`, pid: xvfb.pid, stop: () => endProcess(xvfb) };
}
