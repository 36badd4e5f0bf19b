// A program that cleans up after a run of tests. Its input ends when the run does, even if that was killed.
import { rmSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { endRun } from './processes.js';

const [run, firstPid, folder] = process.argv.slice(2);
await text(process.stdin);
await endRun(Number(run), Number(firstPid));
rmSync(folder, { recursive: true, force: true });
