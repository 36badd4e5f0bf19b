import { execFileSync, spawn } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { connectPerson } from './person.js';
import { endProcess, until } from './wait.js';

export const CHROMIUM = execFileSync('sh', ['-c', 'command -v chromium || command -v chromium-browser'])
  .toString()
  .trim();

/** No test browser can reach beyond this machine. */
const OFFLINE_FLAGS = [
  '--host-resolver-rules=MAP *.localhost 127.0.0.1, MAP *.localhost. 127.0.0.1, MAP 127.0.5.7 127.0.0.1, MAP 127.0.6.7 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1',
  ...[
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-sync',
    '--disable-quic',
    '--disable-gpu',
  ],
];

const UNUSED_FEATURES = [
  'WebUIOmniboxPopup',
  'WebUIOmniboxAimPopup',
  // A page's process that is started ahead of need.
  'SpareRendererForSitePerProcess',
  // Checks on the browser's own use of memory.
  'PartitionAllocBackupRefPtr',
  'PartitionAllocSchedulerLoopQuarantine',
  'PartitionAllocWithAdvancedChecks',
];

/** They save time, and change nothing that a page or an extension can tell. */
const QUICK_FLAGS = [
  // A new token reaches the disk in one second instead of five, which every file's first session waits for.
  '--enable-aggressive-domstorage-flushing',
  // With no GPU, drawing the browser's own windows is much of what a test costs.
  '--animation-duration-scale=0',
  '--wm-window-animations-disabled',
  // Every frame and every debugger command would cross one more process.
  '--in-process-gpu',
  '--enable-features=NetworkServiceInProcess2',
  `--disable-features=${UNUSED_FEATURES}`,
];

const SMALL_WINDOWS = '--window-size=800,600';

/** An executable for BRIDGE_BROWSER_PATH, so that the browsers that the bridge starts are offline too. */
export function offlineChromium(home, name = 'bin/chromium') {
  const flags = [...OFFLINE_FLAGS, ...QUICK_FLAGS, SMALL_WINDOWS].map((flag) => `'${flag}'`).join(' ');
  return home.write(name, `#!/bin/sh\nexec '${CHROMIUM}' ${flags} "$@"\n`, 0o700);
}

/**
 * A person's running Chromium, with one window per profile. It has a debugging port only so that tests can
 * act as that person; the bridge never uses it. A `stock` one goes without the flags that save time.
 */
export async function startChromium(home, options) {
  const { display, extension, profiles = ['Default'], flags = [] } = options;
  const { userDataDir = join(home.path, '.config/chromium') } = options;
  const portFile = join(userDataDir, 'DevToolsActivePort');
  rmSync(portFile, { force: true });
  const launch = (profile) =>
    spawn(
      CHROMIUM,
      [
        ...OFFLINE_FLAGS,
        ...(options.stock ? [] : QUICK_FLAGS),
        SMALL_WINDOWS,
        ...(process.getuid() === 0 ? ['--no-sandbox'] : []),
        ...(extension ? [`--load-extension=${extension}`] : []),
        ...['--no-first-run', '--no-default-browser-check', '--password-store=basic', '--remote-debugging-port=0'],
        ...[`--user-data-dir=${userDataDir}`, `--profile-directory=${profile}`, ...flags, 'about:blank'],
      ],
      { env: { ...home.env, DISPLAY: display.name }, stdio: 'ignore' },
    );

  const browser = launch(profiles[0]);
  const [port, path] = await until('Chromium', () => {
    const lines = existsSync(portFile) ? readFileSync(portFile, 'utf8').trim().split('\n') : [];
    return lines.length === 2 && lines;
  });
  const person = await connectPerson(`ws://127.0.0.1:${port}${path}`);
  for (const [index, profile] of profiles.entries()) {
    if (index) launch(profile);
    const tabs = await until(profile, async () => (await person.tabs()).length > index && person.tabs());
    const known = Object.values(person.contexts);
    person.contexts[profile] = tabs.find((tab) => !known.includes(tab.browserContextId)).browserContextId;
  }
  return {
    person,
    userDataDir,
    port,
    pid: browser.pid,
    async stop(signal) {
      person.close();
      await endProcess(browser, signal);
    },
  };
}
