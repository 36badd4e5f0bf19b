import { spawn } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { loadSettings } from '../../lib/config/settings.ts';
import { openFileArea, safeFileName } from '../../lib/files/area.ts';
import { nameInside } from '../../lib/files/names.ts';
import { addGrant, revokeGrant } from '../../lib/grants/changes.ts';
import { BRIDGE, makeHome } from '../support/home.js';
import { endProcess, until } from '../support/wait.js';

const KIB = 1024;
const HOUR = 3600;
const NOT_PERMITTED = { code: 'not_permitted' };

let home;
let settings;
let area;
beforeEach(async () => {
  home = makeHome();
  settings = loadSettings(home.env);
  await addGrant(settings, 'small', { profiles: null, quotaBytes: 100 * KIB });
  area = openFileArea(settings, 'small');
});
afterEach(() => home.remove());

const names = async (of = area) => (await of.list()).map(({ name }) => name);
const drafts = (of) => readdirSync(join(of.root, '.drafts'));
async function writeAged(name, kib, seconds, options) {
  await area.write(name, Buffer.alloc(kib * KIB), options);
  utimesSync(join(area.root, name), Date.now() / 1000 - seconds, Date.now() / 1000 - seconds);
}

test('a file is private, and is found by its name or by its path in the area', async () => {
  await area.write('a.txt', 'hello');
  expect(await text(await area.read('./a.txt'))).toBe('hello');
  const path = await area.pathOf(join(area.root, 'a.txt'));
  expect([area.root, path].map((each) => statSync(each).mode & 0o777)).toEqual([0o700, 0o600]);
});

test('writers of one name each get a name of their own, unless they ask to overwrite', async () => {
  const used = await Promise.all(['1', '2', '3'].map((content) => area.write('a.txt', content)));
  expect(used.toSorted()).toEqual(['a-2.txt', 'a-3.txt', 'a.txt']);
  expect(await area.write('a.txt', 'new', { overwrite: true })).toBe('a.txt');
  expect(await text(await area.read('a.txt'))).toBe('new');
});

test('no path and no link leads out of the area', async () => {
  const outside = home.write('outside/private.txt', 'private');
  symlinkSync(outside, join(area.root, 'link'));
  symlinkSync(join(home.path, 'outside'), join(area.root, 'folder-link'));
  mkdirSync(join(area.root, 'folder'));
  for (const name of [
    outside,
    '../../../../../outside/private.txt',
    'link',
    'folder-link/private.txt',
    'folder',
    '.kept',
    '',
  ]) {
    await expect(area.read(name)).rejects.toMatchObject(NOT_PERMITTED);
    await expect(area.write(name, 'x', { overwrite: true })).rejects.toMatchObject(NOT_PERMITTED);
    await expect(area.remove(name)).rejects.toMatchObject(NOT_PERMITTED);
  }
  expect(await area.write('link', 'x')).toBe('link-2');
  expect([readFileSync(outside, 'utf8'), await names()]).toEqual(['private', ['link-2']]);
});

test('a name that a shell or a file manager would run is made harmless, and ordinary names stay whole', () => {
  expect(safeFileName('$(id) ;x.desktop')).toBe('_(id) _x_desktop');
  const ordinary = [
    "Ada's Q&A (2).pdf",
    '$100 offer.txt',
    '請求書（3月）.pdf',
    'गणित.docx',
    'می\u200cخواهم.txt',
    'a.tar.gz',
  ];
  expect(ordinary.map(safeFileName)).toEqual(ordinary);
});

test('whatever name a page suggests becomes a plain one', () => {
  expect(['../../.bashrc', 'C:\\a\\b.pdf', '..', 'a\u202egnp.exe'].map(safeFileName)).toEqual([
    ...['bashrc', 'b.pdf', 'download', 'a_gnp.exe'],
  ]);
  const property = fc.property(fc.string({ unit: 'binary', maxLength: 400, size: 'max' }), (suggested) => {
    expect(nameInside('/area', safeFileName(suggested))).toBe(safeFileName(suggested));
  });
  fc.assert(property, { seed: 13, numRuns: 300 });
});

test('a write over the quota is refused and loses nothing, and one within it succeeds', async () => {
  await area.write('a', Buffer.alloc(60 * KIB));
  await expect(area.write('b', Buffer.alloc(60 * KIB))).rejects.toThrow(/limit of 100 KiB/);
  await area.write('a', Buffer.alloc(90 * KIB), { overwrite: true });
  expect([await names(), drafts(area)]).toEqual([['a'], []]);
});

test('the oldest output makes room, and what was stored on purpose never does', async () => {
  await writeAged('stored', 30, 9 * HOUR, { keep: true });
  await writeAged('older', 30, 2 * HOUR);
  await writeAged('newer', 30, HOUR);
  await expect(area.write('huge', Buffer.alloc(80 * KIB))).rejects.toThrow(/limit/);
  await area.write('next', Buffer.alloc(30 * KIB));
  expect(await names()).toEqual(['newer', 'next', 'stored']);
});

test('output goes after seven days', async () => {
  await writeAged('stored', 1, 8 * 24 * HOUR, { keep: true });
  await writeAged('recent', 1, 6 * 24 * HOUR);
  await writeAged('old', 1, 8 * 24 * HOUR);
  expect(await names()).toEqual(['recent', 'stored']);
});

test("a new grant does not inherit a revoked one's files", async () => {
  await area.write('a', 'x');
  await revokeGrant(settings, 'small');
  await addGrant(settings, 'small', { profiles: null });
  expect(await names(openFileArea(settings, 'small'))).toEqual([]);
});

test('a file over 256 MiB is refused: at once when its size is given, and otherwise as it passes the limit', async () => {
  expect((await home.bridge(['files', 'put', 'a', '--size', String(2 ** 28 + 1)])).stderr).toContain(
    'limit of 256 MiB',
  );
  async function* oneByteTooMany() {
    yield Buffer.alloc(1);
    yield Buffer.alloc(2 ** 28);
  }
  await expect(area.write('a', oneByteTooMany())).rejects.toThrow(/limit of 256 MiB/);
});

test('files put, list, get and remove work on the default area', async () => {
  const files = (words, input) => home.bridge(['files', ...words], { input });
  expect(JSON.parse((await files(['put', 'a.txt', '--size', '5'], 'hello')).stdout)).toEqual({
    name: 'a.txt',
    size: 5,
  });
  expect((await files(['put', 'a.txt', '--size', '5'], 'cut')).stderr).toContain('Only 3 of 5 bytes');
  expect(JSON.parse((await files(['list'])).stdout)).toEqual({
    files: [{ name: 'a.txt', size: 5, modified: expect.stringMatching(/^\d{4}-.*Z$/) }],
  });
  expect((await files(['get', 'a.txt'])).stdout).toBe('hello');
  expect((await files(['remove', 'a.txt'])).status).toBe(0);
  expect(await files(['get', 'a.txt'])).toMatchObject({ status: 64, stderr: expect.stringContaining('not_found') });
});

test.each(['SIGTERM', 'SIGKILL'])('a put that is ended by %s leaves nothing', async (signal) => {
  await area.write('first', '');
  const put = spawn(BRIDGE, ['files', 'put', 'half', '--grant', 'small'], { env: home.env });
  put.stdin.write('the first half');
  await until('the draft', () => drafts(area).length);
  await endProcess(put, signal);
  expect([await names(), drafts(area)]).toEqual([['first'], []]);
});
