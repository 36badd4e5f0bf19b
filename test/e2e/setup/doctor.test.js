import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { EXTENSION_ID } from '../../../lib/protocol/extension.ts';
import { VERSION } from '../../../lib/system/package.ts';
import { installBridge, makeCaller } from '../../support/caller.js';
import { NO_FOOTPRINT, useDesk } from '../../support/desk.js';
import { expectAlone, reportOf } from '../../support/doctor.js';
import { BRIDGE } from '../../support/home.js';
import { ageExtension } from '../../support/old-release.js';
import { freePort, startSshd } from '../../support/sshd.js';

// One real set-up, broken in one way at a time.
const desk = useDesk();
const doctor = (flags, env) => desk.home.bridge(['doctor', ...flags], { env });
const inHome = (path) => join(desk.home.path, path);
const SETTINGS = '.config/browser-bridge/bridge.env';

/** Changes a file until the test ends. */
function spoil(path, change) {
  const saved = readFileSync(inHome(path), 'utf8');
  desk.home.write(path, change(saved));
  onTestFinished(() => desk.home.write(path, saved));
}

describe('with the browser running', () => {
  test('a profile with no token is told so, and only --fix makes one', () =>
    expectAlone(doctor, 'token_missing', { severity: 'warning', fixable: true }));

  test('a sound set-up passes every line, and nothing is left in the browser', async () => {
    const tabs = (await desk.person.tabs()).length;
    const { status, stdout } = await doctor([]);
    expect(stdout).toMatch(/^ok +Node.*\nok +Settings.*\nok +File modes/);
    expect(stdout).toMatch(/ok +Profile "Default": .*reached a tab\n[\s\S]*All is well/);
    expect(status).toBe(0);
    await expect.poll(() => desk.footprint()).toEqual(NO_FOOTPRINT);
    await expect.poll(() => desk.person.tabs()).toHaveLength(tabs);
  });

  test('no primary browser on record', async () => {
    spoil(SETTINGS, (text) => text.replace(/^BRIDGE_BROWSER=.*\n/m, ''));
    await expectAlone(doctor, 'browser_not_recorded', { severity: 'warning', fixable: true });
  });

  test('a token that others can read', async () => {
    const folder = inHome('.local/state/browser-bridge/tokens');
    chmodSync(join(folder, readdirSync(folder)[0]), 0o644);
    chmodSync(inHome(SETTINGS), 0o666);
    await expectAlone(doctor, 'file_modes', { fixable: true });
  });

  describe('from the caller', () => {
    let sshd;
    let caller;
    const fromCaller = (host, ...flags) => caller.bridge(['--host', host, 'doctor', ...flags]);
    beforeAll(async () => {
      sshd = await startSshd(desk.home);
      caller = makeCaller(sshd);
      installBridge(desk.home);
      const key = sshd.makeKey('agent');
      const terms = ['--key', `${key}.pub`, '--authorized-keys', sshd.authorizedKeys, '--profile', 'Default'];
      expect((await desk.home.bridge(['grant', 'add', 'agent', ...terms])).status).toBe(0);
      caller.addHost('granted', { IdentityFile: key, IdentitiesOnly: 'yes' });
    });
    afterAll(async () => {
      await sshd.stop();
      caller.remove();
    });

    test('a restricted key reaches a tab in its profile, sees nothing else, and cannot fix', async () => {
      await desk.home.bridge(['profile', 'create', 'private']);
      onTestFinished(() => desk.home.bridge(['profile', 'remove', 'private']));
      const { status, stdout } = await fromCaller('granted');
      expect(stdout).toMatch(
        /^ok +SSH: logged in to granted.*\nok +Grant: ".*" is in force\nok +Profile "Default": .*reached a tab\n\nAll is well/,
      );
      expect(status).toBe(0);
      expect((await fromCaller('granted', '--fix')).status).toBe(77);
      expect((await fromCaller('granted', 'managed:private')).status).toBe(77);
      await expectAlone(doctor, 'no_display', { remedy: /--headless/ });
    });

    test("the owner's key finds and mends a fault there", async () => {
      chmodSync(inHome(SETTINGS), 0o666);
      await expectAlone((flags) => fromCaller('mac', ...flags), 'file_modes', { fixable: true });
    });

    test('a host that is down is a finding', async () => {
      caller.addHost('down', { Port: await freePort() });
      await expectAlone((flags) => fromCaller('down', ...flags), 'host_unreachable');
    });

    test.each([
      ['shell_prints_text', `echo Welcome\nexec '${BRIDGE}' "$@"`],
      ['version_differs', `'${BRIDGE}' "$@" | sed '1,2s/${VERSION}/0.0.1/'`],
    ])('%s is a warning', async (code, script) => {
      rmSync(inHome('.local/bin/browser-bridge'));
      desk.home.write('.local/bin/browser-bridge', `#!/bin/sh\n${script}\n`, 0o700);
      await expectAlone((flags) => fromCaller('mac', ...flags), code, { severity: 'warning' });
    });
  });
});

// Preferences reach the disk seconds after a change, so these faults are written into those that the browser left.
describe('with the browser closed', () => {
  const PREFERENCES = '.config/chromium/Default/Preferences';
  const editEntry = (change) =>
    spoil(PREFERENCES, (text) => {
      const preferences = JSON.parse(text);
      const { settings } = preferences.extensions;
      settings[EXTENSION_ID] = change && { ...settings[EXTENSION_ID], location: 4, ...change };
      return JSON.stringify(preferences);
    });
  beforeAll(() => desk.browser.stop('SIGINT'));

  test('the browser is not running', () => expectAlone(doctor, 'browser_not_running', { remedy: /Start Chromium/ }));

  test.each([
    ['extension_missing', undefined, /Load unpacked/],
    ['extension_store_copy', { location: 1, path: `${EXTENSION_ID}/0.4.0_0` }, /Remove that copy/],
    ['extension_disabled', { disable_reasons: [1] }, /turn the extension on/],
    ['developer_mode_off', { disable_reasons: [16777216] }, /turn on Developer mode/],
    ['extension_moved', { path: '/no/such/folder' }, /Load unpacked/],
    ['extension_unpatched', { path: '/usr' }, /Load unpacked/],
  ])('%s', async (code, change, remedy) => {
    editEntry(change);
    await expectAlone(doctor, code, { remedy });
  });

  test('half-written preferences', async () => {
    spoil(PREFERENCES, (text) => text.slice(0, 100));
    await expectAlone(doctor, 'unreadable_profile');
  });

  describe('and a managed profile that can start', () => {
    const inManaged = (flags, env) => doctor(['managed:spare', ...flags], env);
    beforeAll(() => desk.home.bridge(['profile', 'create', 'spare', '--headless']));

    test('a profile that is not in use is only a warning, unless it is asked for', async () => {
      await expectAlone(doctor, 'browser_not_running', { severity: 'warning' });
      expect(reportOf(await doctor(['Default', '--json'])).ok).toBe(false);
    });

    test('a Node that only this shell knows of', async () => {
      spoil(SETTINGS, (text) => `${text}BRIDGE_NODE=~/gone/node\n`);
      await expectAlone((flags) => inManaged(flags, { BRIDGE_NODE: process.execPath }), 'node_not_found', {
        fixable: true,
      });
      expect((await desk.home.bridge(['--version'])).status).toBe(0);
    });

    test('a link to a checkout that has moved', async () => {
      rmSync(inHome('.local/bin/browser-bridge'), { force: true });
      mkdirSync(inHome('.local/bin'), { recursive: true });
      onTestFinished(() => rmSync(inHome('.local/bin'), { recursive: true }));
      symlinkSync(inHome('gone/bin/browser-bridge'), inHome('.local/bin/browser-bridge'));
      await expectAlone(inManaged, 'command_moved', { fixable: true });
    });

    test('a misspelt setting', async () => {
      spoil(SETTINGS, (text) => `${text}BRIDGE_HIDEN_ORIGINS=bank.example\n`);
      await expectAlone(inManaged, 'bad_settings', { remedy: /spelling/ });
    });

    test('a damaged grant', async () => {
      const file = desk.home.write('.config/browser-bridge/grants/torn.json', '{"format":');
      onTestFinished(() => rmSync(file));
      await expectAlone(inManaged, 'bad_settings', { remedy: /Correct the file/ });
    });

    test('the extension folder was deleted', async () => {
      rmSync(desk.extension, { recursive: true });
      expect(reportOf(await doctor(['--json'])).findings).toMatchObject([
        { code: 'extension_not_built', fixable: true },
      ]);
      await doctor(['--fix']);
      expect(existsSync(join(desk.extension, 'manifest.json'))).toBe(true);
    });

    test('the extension folder is from an earlier release', async () => {
      ageExtension(desk.extension);
      await expectAlone(inManaged, 'extension_outdated', { severity: 'warning', fixable: true });
    });

    test('a patched build lists other hidden origins than the settings', async () => {
      const store = inHome('store-copy');
      cpSync(desk.extension, store, { recursive: true });
      renameSync(join(store, 'bridge'), join(store, 'theirs'));
      spoil('store-copy/manifest.json', (text) => text.replace('bridge/worker.js', 'theirs/worker.js'));
      expect((await desk.home.bridge(['extension', 'build', '--from', store])).stderr).toBe('');
      desk.home.configure({ BRIDGE_HIDDEN_ORIGINS: 'new.example' });
      await expectAlone(inManaged, 'extension_origins_stale', { severity: 'warning', fixable: true });
    });

    test('its browser is gone', async () => {
      const env = { BRIDGE_BROWSER_PATH: inHome('gone/chromium') };
      await expectAlone((flags) => inManaged(flags, env), 'browser_not_found');
    });
  });
});
