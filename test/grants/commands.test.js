import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, lstatSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { loadSettings } from '../../lib/config/settings.ts';
import { bindingOf } from '../../lib/grants/key-lines.ts';
import { readGrant } from '../../lib/grants/store.ts';
import { BRIDGE, makeHome, SAMPLES } from '../support/home.js';

let home;
let key;
let keysFile;
beforeEach(() => {
  home = makeHome();
  keysFile = join(home.path, '.ssh/authorized_keys');
  key = makeKey('caller');
});
afterEach(() => home.remove());

function makeKey(name) {
  const file = join(home.path, name);
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-C', 'a comment', '-f', file]);
  const line = readFileSync(`${file}.pub`, 'utf8');
  return { file, pub: `${file}.pub`, line, bare: line.replace(' a comment\n', '') };
}
const add = (name, ...flags) => home.bridge(['grant', 'add', name, '--profile', 'managed:default', ...flags]);
const listed = async () => JSON.parse((await home.bridge(['grant', 'list', '--json'])).stdout).grants;
const bindingFor = (name) => bindingOf(readGrant(loadSettings(home.env), name));
const lineOf = (name, more = '') =>
  `restrict,command="${BRIDGE} serve ${name} --binding ${bindingFor(name)}"${more} ${key.bare} browser-bridge:grant:${name}\n`;

test('add and revoke write and remove one line, keep a backup, and leave the rest byte for byte', async () => {
  const before = Buffer.from(`# caf\xe9\r\n\n#${key.line}  ${makeKey('other').line}`, 'latin1');
  symlinkSync(home.write('dotfiles/keys', before, 0o640), join(home.write('.ssh/config', ''), '../authorized_keys'));
  expect((await add('ci', '--key', key.pub)).status).toBe(0);
  expect(readFileSync(keysFile)).toEqual(Buffer.concat([before, Buffer.from(lineOf('ci'))]));
  expect(readFileSync(`${keysFile}.browser-bridge.bak`)).toEqual(before);
  expect([lstatSync(keysFile).isSymbolicLink(), statSync(keysFile).mode & 0o777]).toEqual([true, 0o640]);

  expect((await home.bridge(['grant', 'revoke', 'ci'])).status).toBe(0);
  expect(readFileSync(keysFile)).toEqual(before);
  expect((await home.bridge(['grant', 'revoke', 'ci'])).status).toBe(64);
});

test('a last line with no ending is not run into', async () => {
  home.write('.ssh/authorized_keys', '# last');
  await add('ci', '--key', key.pub);
  expect(readFileSync(keysFile, 'utf8')).toBe(`# last\n${lineOf('ci')}`);
});

test('a key that is there unrestricted is refused, and --replace converts its line but keeps its from=', async () => {
  const before = `from="192.0.2.0/24,192.0.2.9",no-pty ${key.line}# middle\n${key.line}`;
  home.write('.ssh/authorized_keys', before);
  expect(await add('ci', '--key', key.pub)).toMatchObject({ status: 64, stderr: expect.stringContaining('--replace') });
  expect([readFileSync(keysFile, 'utf8'), await listed()]).toEqual([before, []]);
  expect((await add('ci', '--key', key.pub, '--replace')).status).toBe(0);
  expect(readFileSync(keysFile, 'utf8')).toBe(`${lineOf('ci', ',from="192.0.2.0/24,192.0.2.9"')}# middle\n`);
});

test("a key in authorized_keys2, or another grant's, is refused even with --replace", async () => {
  const other = makeKey('other');
  home.write('.ssh/authorized_keys2', other.line);
  await add('ci', '--key', key.pub);
  expect((await add('two', '--key', key.pub, '--replace')).stderr).toContain('belongs to the grant "ci"');
  expect((await add('two', '--key', other.pub, '--replace')).stderr).toContain('authorized_keys2');
});

test('set changes the key and its networks in place, in the file that was named', async () => {
  const file = home.write('elsewhere/keys', '');
  await add('ci', '--key', makeKey('old').pub, '--authorized-keys', file, '--from', '192.0.2.1');
  await home.bridge(['grant', 'set', 'ci', '--key', key.pub, '--from', '192.0.2.0/24,2001:db8::/32']);
  expect(readFileSync(file, 'utf8')).toBe(lineOf('ci', ',from="192.0.2.0/24,2001:db8::/32"'));
  expect(existsSync(keysFile)).toBe(false);
});

test('list shows what each grant allows, and a broken one does not hide the others', async () => {
  const saved = home.write('windows.pub', Buffer.from(`\ufeff${key.line.replace('\n', '\r\n')}`, 'utf16le'));
  await add(
    'ci',
    '--key',
    saved,
    '--allow',
    'eval,new-tab',
    '--deny',
    'console',
    '--ask',
    'session',
    '--expires',
    '8h',
  );
  home.write('.config/browser-bridge/grants/broken.json', '{');
  const { status, stdout, stderr } = await home.bridge(['grant', 'list', '--json']);
  const [grant] = JSON.parse(stdout).grants;
  expect([status, stderr]).toEqual([78, expect.stringContaining('broken.json')]);
  expect(grant).toMatchObject({
    name: 'ci',
    state: 'active',
    profiles: ['managed:default'],
    ask: 'session',
    key: { fingerprint: execFileSync('ssh-keygen', ['-lf', key.pub]).toString().split(' ')[1] },
    permissions: ['screenshots', 'files', 'network', 'eval', 'new-tab', 'read'],
  });
  expect(Math.round((Date.parse(grant.expiresAt) - Date.parse(grant.createdAt)) / 3_600_000)).toBe(8);
  expect(statSync(join(home.path, '.config/browser-bridge/grants/ci.json')).mode & 0o777).toBe(0o600);
});

test('grants added at the same moment all get their line', async () => {
  const names = ['a', 'b', 'c', 'd'];
  await Promise.all(names.map((name) => add(name, '--key', makeKey(name).pub)));
  expect(
    readFileSync(keysFile, 'utf8')
      .match(/(?<=:grant:)\w/g)
      .sort(),
  ).toEqual(names);
});

test("profiles and spaces are stored by id, and another profile's space is refused", async () => {
  cpSync(join(SAMPLES, 'arc/StorableSidebar.json'), home.write('Arc/StorableSidebar.json', ''));
  home.configure({ BRIDGE_BROWSER: 'arc', BRIDGE_USER_DATA_DIR: '~/Arc/User Data' });
  for (const { id } of JSON.parse(readFileSync(join(SAMPLES, 'arc/expected.json'))).profiles) {
    home.write(`Arc/User Data/${id}/Preferences`, '{}');
  }
  const [first, second] = JSON.parse((await home.bridge(['profiles'])).stdout).profiles;
  const addIn = ({ spaces }) => home.bridge(['grant', 'add', 'ci', '--profile', first.spaces[0], '--space', spaces[0]]);
  expect((await addIn(second)).status).toBe(65);
  expect((await addIn(first)).status).toBe(0);
  expect(await listed()).toMatchObject([{ profiles: [first.id], spaces: [first.spaceIds[0].id], key: null }]);
});

test('bad input gets its cause and changes nothing', async () => {
  const cases = [
    [['../up'], /cannot be a grant's name/],
    [['ci', '--key', key.file], /is a private key/],
    [['ci', '--key', home.write('cut.pub', key.line.slice(0, 60))], /not a whole SSH public key/],
    [['ci', '--key', home.write('two.pub', key.line + key.line)], /several lines/],
    [['ci', '--key', 'absent.pub'], /cannot be read/],
    [['ci', '--key', key.pub, '--from', '192.0.2.1/24'], /bits after the prefix/],
    [['ci', '--key', key.pub, '--from', '1.1.1.1"'], /neither an address nor a network/],
    [['ci', '--from', '192.0.2.1'], /for a grant with a key/],
    [['ci', '--key', key.pub, '--block', 'bankng'], /not a category.*\n.*banking/],
    [['ci', '--allow', 'root'], /not a permission/],
    [['ci', '--hide', ''], /--hide is empty/],
    [['ci', '--expires', '8'], /not a length of time/],
  ];
  const results = await Promise.all(cases.map(([words]) => add(...words)));
  expect(results).toMatchObject(cases.map(([, cause]) => ({ status: 64, stderr: expect.stringMatching(cause) })));
  expect((await add('ci', '--profile', 'nobody')).status).toBe(65);
  expect([await listed(), existsSync(keysFile)]).toEqual([[], false]);
});
