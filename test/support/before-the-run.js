import { execFileSync } from 'node:child_process';
import { beginRun } from './processes.js';

export function setup() {
  // Every process of the run inherits this. One that wakes then waits for its turn, which saves switching at each message.
  execFileSync('chrt', ['--batch', '--pid', '0', String(process.pid)]);
  return beginRun();
}
