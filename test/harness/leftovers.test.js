import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { makeHome, ROOT } from '../support/home.js';
import { allPids, isAlive, procFile } from '../support/processes.js';
import { until } from '../support/wait.js';

/** Starts a run of the careless test beside a process that is not that run's, and waits until it has made its mess. */
async function startCarelessRun(ending) {
  const { path, env, remove } = makeHome();
  onTestFinished(remove);
  const report = join(path, 'report.json');
  const bystander = spawn('sleep', ['600']);
  const args = ['node_modules/vitest/vitest.mjs', 'run', '--no-cache', '--config=test/harness/careless.config.js'];
  const vitest = spawn(process.execPath, args, {
    cwd: ROOT,
    env: { PATH: env.PATH, HOME: path, ENDING: ending, REPORT: report },
    detached: true,
  });
  const output = Promise.all([vitest.stdout, vitest.stderr].map(text)).then((both) => both.join(''));
  const exited = once(vitest, 'exit');
  const { home, pids } = JSON.parse(await until('the mess', () => existsSync(report) && readFileSync(report, 'utf8')));
  expect(Object.values(pids).every((pid) => pid > 1)).toBe(true);
  const state = () => ({
    alive: Object.keys(pids).filter((name) => isAlive(pids[name])),
    usingHome: allPids().filter((pid) => procFile(pid, 'cmdline').includes(home)),
    hasHome: existsSync(home),
    hasBystander: isAlive(bystander.pid),
  });
  return { vitest, pids, output, exited, state };
}

const CLEAN = { alive: [], usingHome: [], hasHome: false, hasBystander: true };

test.each([
  ['failure', 'This fails on purpose'],
  ['timeout', 'Test timed out'],
])('after a %s, nothing that the test started is left', async (ending, words) => {
  const { output, exited, state } = await startCarelessRun(ending);
  expect(await exited).toEqual([1, null]);
  expect(state()).toEqual(CLEAN);
  expect(await output).toContain(words);
});

test.each([
  ['is interrupted', ({ vitest }) => process.kill(-vitest.pid, 'SIGINT')],
  ['is killed', ({ vitest }) => vitest.kill('SIGKILL')],
])('when the run %s, nothing that it started is left', async (_how, end) => {
  const careless = await startCarelessRun('hang');
  expect(careless.state()).toMatchObject({ alive: Object.keys(careless.pids), hasHome: true });
  end(careless);
  await expect.poll(careless.state).toEqual(CLEAN);
});
