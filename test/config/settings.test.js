import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { parseEnvFile } from '../../lib/config/env-file.ts';
import { loadSettings, SETTING_KEYS } from '../../lib/config/settings.ts';
import { makeHome, ROOT, SAMPLES } from '../support/home.js';

const SEEDED = { seed: 3, numRuns: 500 };
const FILE = '.config/browser-bridge/bridge.env';
const HIDDEN = ['login.tailscale.com', 'console.tailscale.com', 'approve.example.com', 'bank.example.org'];
const sample = (name) => readFileSync(join(SAMPLES, 'settings', name));

let home;
beforeEach(() => {
  home = makeHome();
});
afterEach(() => home.remove());

function load(content, env = {}) {
  home.write(FILE, content);
  return loadSettings({ ...home.env, ...env });
}

test.each(readdirSync(join(SAMPLES, 'settings')).filter((name) => !name.startsWith('refuse-')))(
  'the sample %s hides both of its sites',
  (name) => expect(load(sample(name)).hiddenOrigins).toEqual(HIDDEN),
);

test.each([
  ['refuse-misspelt-key.env', /line 1: BRIDGE_HIDEN_ORIGINS is not a setting/],
  ['refuse-unclosed-quote.env', /line 1: the quote .* is never closed/],
])('the sample %s exits 78, naming the line and the cause', async (name, cause) => {
  home.write(FILE, sample(name));
  expect(await home.bridge(['files', 'list'])).toMatchObject({ status: 78, stderr: expect.stringMatching(cause) });
});

test.each([
  ['UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['big-endian UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16()],
  ['Windows-1252 with curly quotes', (text) => Buffer.from(text.replace('"', '\x93').replace('"', '\x94'), 'latin1')],
  ['bare carriage returns', (text) => `# sites\r${text.replaceAll('\n', '\r')}`],
  ['one origin a line', (text) => text.replace(';', '\n  # the bank\n  ')],
  ['a comment after an origin', (text) => text.replace(';', ' # approvals\n  ')],
  ['a no-break space', (text) => text.replace('=', '\u00a0=\u00a0')],
  ['the key given twice', (text) => text.replace(';', '"\nBRIDGE_HIDDEN_ORIGINS="')],
])('a file saved with %s reads like a clean one', (_, resave) => {
  expect(load(resave(sample('plain.env').toString())).hiddenOrigins).toEqual(HIDDEN);
});

test('the environment wins over the file, but hidden origins add up', () => {
  const env = { BRIDGE_BROWSER: 'edge', BRIDGE_HIDDEN_ORIGINS: 'b.test' };
  expect(load('BRIDGE_BROWSER=arc\nBRIDGE_HIDDEN_ORIGINS=a.test', env)).toMatchObject({
    browser: 'edge',
    hiddenOrigins: ['login.tailscale.com', 'console.tailscale.com', 'a.test', 'b.test'],
  });
});

test('~ and $HOME expand, and nothing is run', () => {
  expect(load('BRIDGE_EXTENSION_DIR=~/a b\nBRIDGE_TOKEN_CACHE="$HOME/$(id)"')).toMatchObject({
    extensionDir: join(home.path, 'a b'),
    tokenCacheDir: join(home.path, '$(id)'),
  });
});

test.each([String.raw`~/Application\ Support/Ada\'s`, `~/"Application Support"/Ada's`])(
  'the path %s reads as it does in a terminal',
  (path) => expect(load(`BRIDGE_USER_DATA_DIR=${path}`).userDataDir).toBe(join(home.path, "Application Support/Ada's")),
);

test.each([
  ['under a file', () => join(home.write('file', ''), 'folder')],
  ['on a disk that takes none', () => '/proc/self/browser-bridge'],
])('a folder %s is a bad setting, and no hang', async (_, folder) => {
  const options = {
    env: { BRIDGE_EXTENSION_DIR: join(folder(), 'extension') },
    timeout: 20_000,
    killSignal: 'SIGKILL',
  };
  expect(await home.bridge(['extension', 'build'], options)).toMatchObject({
    status: 78,
    stderr: expect.stringContaining('choose another folder'),
  });
});

test('a data folder with no profile in it is named as the cause', async () => {
  home.configure({ BRIDGE_BROWSER: 'chromium', BRIDGE_USER_DATA_DIR: '~/typo' });
  expect(await home.bridge(['mcp', 'Default'])).toMatchObject({
    status: 65,
    stderr: expect.stringContaining(`BRIDGE_USER_DATA_DIR is ${home.path}/typo`),
  });
});

test('doctor warns of a site that is hidden in this shell but not for an SSH login', async () => {
  home.write('xdg/browser-bridge/bridge.env', 'BRIDGE_HIDDEN_ORIGINS=bank.example');
  const findings = async () => {
    const { stdout } = await home.bridge(['doctor', '--json'], { env: { XDG_CONFIG_HOME: join(home.path, 'xdg') } });
    return JSON.parse(stdout).findings.filter(({ code }) => code === 'hidden_only_here');
  };
  expect(await findings()).toMatchObject([{ message: expect.stringContaining('hide bank.example.') }]);
  home.configure({ BRIDGE_HIDDEN_ORIGINS: 'bank.example' });
  expect(await findings()).toEqual([]);
});

test('BRIDGE_HOME holds the settings and all state', () => {
  const folder = join(home.path, 'one');
  home.write('one/bridge.env', 'BRIDGE_BROWSER=brave');
  const expected = { configDir: folder, dataDir: folder, stateDir: folder, browser: 'brave' };
  expect(load('', { BRIDGE_HOME: folder })).toMatchObject(expected);
  expect(load('BRIDGE_HOME=~/one')).toMatchObject(expected);
});

test.each([
  ['\nBRIDGE_BROWSER=firefox', /line 2: BRIDGE_BROWSER is "firefox"/],
  ['BRIDGE_HIDDEN_ORIGINS=a.test\nb.test', /line 2: this is not a KEY=value line/],
  ['BRIDGE_HIDDEN_ORIGINS="a.test" "b.test"', /text follows the closing quote/],
  ['BRIDGE_HIDDEN_ORIGINS=$MY_SITES', /neither a URL nor a host name/],
  ['BRIDGE_EXTENSION_DIR=extension', /not a full path/],
  ['BRIDGE_ACTIVITY_DAYS=0', /not a number of days/],
])('%j is refused with its cause', (content, cause) => expect(() => load(content)).toThrow(cause));

test('a file of 1 MiB is read, and a larger one is refused', () => {
  expect(load('#'.repeat(2 ** 20)).hiddenOrigins).toHaveLength(2);
  expect(() => load('#'.repeat(2 ** 20 + 1))).toThrow(/limit of 1 MiB/);
});

test.each([
  ['an open quote', `BRIDGE_HIDDEN_ORIGINS="${'a\n'.repeat(500_000)}`, /never closed/],
  ['blanks', `BRIDGE_HIDDEN_ORIGINS="a"${' '.repeat(1e6)}b`, /text follows/],
])('a megabyte after %s is refused without a stall', (_, content, cause) => expect(() => load(content)).toThrow(cause));

test('a folder in the place of the file is refused', () => {
  mkdirSync(join(home.path, FILE), { recursive: true });
  expect(() => loadSettings(home.env)).toThrow(/not a regular file/);
});

test('the example names every setting, and each of its lines works', () => {
  const example = readFileSync(join(ROOT, 'bridge.env.example'), 'utf8');
  const enabled = example.replace(/^#(?=BRIDGE_)/gm, '');
  expect(parseEnvFile(example, 'example')).toEqual([]);
  expect(new Set(parseEnvFile(enabled, 'example').map(({ key }) => key))).toEqual(new Set(SETTING_KEYS));
  expect(load(enabled).hiddenOrigins).toEqual(HIDDEN);
});

test('a value reads back the same however its line is dressed', () => {
  const value = fc.stringMatching(/^[\w/:;.,=$?-]+( [\w/:;.,=$?-]+)*$/);
  const quotes = fc.constantFrom(['', ''], ['"', '"'], ["'", "'"], ['“', '”']);
  const dress = fc.tuple(
    fc.constantFrom('', 'export ', '\t'),
    fc.constantFrom('=', ' = '),
    fc.constantFrom('', ' # x'),
  );
  const property = fc.property(value, quotes, dress, (text, [open, close], [before, equals, after]) => {
    const parsed = parseEnvFile(`# first\n${before}KEY${equals}${open}${text}${close}${after}\n`, 'f');
    expect(parsed).toEqual([{ key: 'KEY', value: text, place: 'f, line 2' }]);
  });
  fc.assert(property, SEEDED);
});

test('whatever stands around a setting, it is read or the file is refused: it is never dropped', () => {
  const junk = fc.array(fc.constantFrom('A=', '"', "'", '“', '#', '\\', '\n', ' ', 'x')).map((parts) => parts.join(''));
  const property = fc.property(junk, junk, (before, after) => {
    let outcome;
    try {
      outcome = parseEnvFile(`${before}\nKEY=kept\n${after}`, 'f').find(({ key }) => key === 'KEY')?.value;
    } catch (error) {
      outcome = error.code;
    }
    expect(['kept', 'bad_settings']).toContain(outcome);
  });
  fc.assert(property, SEEDED);
});
