// npm run soak [-- --calls N --sessions N --faults N --seed N]
import { parseArgs } from 'node:util';
import { beginRun } from '../support/processes.js';
import { runSoak } from './soak-run.js';

const DEFAULTS = { calls: 2000, sessions: 8, faults: 100, seed: 1 };

const { values } = parseArgs({
  options: Object.fromEntries(Object.keys(DEFAULTS).map((name) => [name, { type: 'string' }])),
});
const size = { ...DEFAULTS };
for (const [name, value] of Object.entries(values)) {
  if (!/^[1-9]\d*$/.test(value)) throw new Error(`--${name} takes a whole number above zero.`);
  size[name] = Number(value);
}

const endRun = beginRun();
const startedAt = performance.now();
const seconds = () => Math.round((performance.now() - startedAt) / 1000);
const report = await runSoak(size, (line) => console.error(`${seconds()} s: ${line}`));
await endRun();
console.log(JSON.stringify({ size, seconds: seconds(), ...report }, null, 2));
process.exitCode = report.problems.length || !report.megabytes.isFlat ? 1 : 0;
