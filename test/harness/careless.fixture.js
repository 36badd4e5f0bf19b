// A test that cleans up nothing, for leftovers.test.js to run. It fails, or hangs, as ENDING says.
import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { afterAll, test } from 'vitest';
import { startAgent } from '../support/agent.js';
import { offlineChromium } from '../support/chromium.js';
import { startDisplay } from '../support/display.js';
import { makeHome } from '../support/home.js';
import { startSshd } from '../support/sshd.js';

const { ENDING, REPORT } = process.env;
const home = makeHome({ BRIDGE_BROWSER: 'chromium' });
const display = await startDisplay();
const sshd = await startSshd(home);
const login = await sshd.ssh(`setsid sh -c 'trap "" TERM; exec sleep 600' >/dev/null 2>&1 & echo $!`);
const child = spawn('sleep', ['600'], { detached: true, env: {}, stdio: 'ignore' });
const pids = {
  worker: process.pid,
  display: display.pid,
  sshd: sshd.pid,
  login: Number(login.stdout),
  child: child.pid,
};

if (ENDING === 'timeout') {
  home.configure({ BRIDGE_BROWSER_PATH: offlineChromium(home) });
  await home.bridge(['profile', 'start', 'default']);
  pids.browser = JSON.parse((await home.bridge(['profile', 'status', 'default', '--json'])).stdout).pid;
  pids.agent = (await startAgent(home, ['mcp', 'managed:default'])).pid;
}
writeFileSync(REPORT, JSON.stringify({ home: home.path, pids }));

afterAll(() => {
  throw new Error('The hook fails too.');
});

test('careless', { timeout: ENDING === 'timeout' ? 100 : 60_000 }, async () => {
  if (ENDING === 'failure') throw new Error('This fails on purpose.');
  await new Promise(() => undefined);
});
