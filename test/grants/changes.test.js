import { readFileSync, writeFileSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { loadSettings } from '../../lib/config/settings.ts';
import { addGrant, narrowGrant, resumeGrant, revokeGrant, setGrant, stopGrant } from '../../lib/grants/changes.ts';
import { openAccess } from '../../lib/grants/live-access.ts';
import { grantFile } from '../../lib/grants/store.ts';
import { makeHome } from '../support/home.js';

const coded = (code) => expect.objectContaining({ code });

let home;
let settings;
beforeEach(() => {
  home = makeHome({ BRIDGE_HIDDEN_ORIGINS: 'settings.test' });
  settings = loadSettings(home.env);
});
afterEach(() => home.remove());

async function open(terms = {}, narrowing = {}) {
  await addGrant(settings, 'agent', { profiles: ['Default'], ...terms });
  return openAccess(settings, 'agent', narrowing);
}

test('a new grant has its own tabs, and neither eval nor storage', async () => {
  expect((await open()).current()).toMatchObject({
    tabs: 'own',
    permissions: ['screenshots', 'files', 'console', 'network', 'read'],
    ask: 'never',
    expiresAt: null,
  });
});

test('hidden origins add up from the settings, the grant, its categories and the flags', async () => {
  const { hidden } = (
    await open({ hide: ['https://grant.test'], block: ['email'] }, { hidden: ['flag.test'] })
  ).current();
  expect(hidden).toEqual(expect.arrayContaining(['settings.test', 'grant.test', 'mail.google.com', 'flag.test']));
  expect(hidden).not.toContain('paypal.com');
});

test('flags narrow a grant and cannot widen it', async () => {
  expect((await open({ tabs: 'all' }, { tabs: 'own' })).current().tabs).toBe('own');
  const wide = openAccess(settings, 'agent', { tabs: 'all' });
  await setGrant(settings, 'agent', { tabs: 'own' });
  expect(wide.current().tabs).toBe('own');
  expect(() => openAccess(settings, 'agent', { tabs: 'all' })).toThrow(coded('not_permitted'));
});

test('a change lifts no restriction that it does not name', async () => {
  const live = await open({ hide: ['a.test', 'b.test'], block: ['crypto'], deny: ['console'] });
  await setGrant(settings, 'agent', { hide: ['c.test'], unhide: ['https://b.test/'], deny: ['network'] });
  expect(live.current().hidden).toEqual(expect.arrayContaining(['a.test', 'c.test', 'kraken.com']));
  expect(live.current().hidden).not.toContain('b.test');
  expect(live.current().permissions).toEqual(['screenshots', 'files', 'read']);
});

test("a person's file extends a category or makes one, in running sessions too", async () => {
  const category = (name, text) => home.write(`.config/browser-bridge/categories/${name}.txt`, text);
  category('health', '\ufeff# ours\r\nhttps://Clinic.test/login  # the GP\r\n');
  const live = await open({ block: ['banking', 'health'] });
  expect(live.current().hidden).toEqual(expect.arrayContaining(['chase.com', 'clinic.test']));
  category('banking', 'credit-union.test');
  expect(live.current().hidden).toEqual(expect.arrayContaining(['chase.com', 'credit-union.test']));
  category('banking', 'credit-union.test\nhttps:/typo.test');
  expect(() => live.current()).toThrow(/banking.txt, line 2/);
});

test.each([
  ['stopped', () => stopGrant(settings, 'agent')],
  ['revoked', () => revokeGrant(settings, 'agent')],
  ['expired', () => setGrant(settings, 'agent', { expiresAt: new Date(Date.now() + 300).toISOString() })],
  ['bad_settings', () => writeFileSync(grantFile(settings, 'agent'), '{"format":')],
])('a watcher is told when its grant is %s', async (code, end) => {
  const live = await open();
  const seen = vi.fn(() => {
    try {
      return live.current();
    } catch (error) {
      return error.code;
    }
  });
  const stopWatching = live.watch(seen);
  await end();
  await expect.poll(() => seen.mock.results.at(-1)?.value).toBe(code);
  stopWatching();
});

test('catching up waits until the watchers have dealt with a change', async () => {
  const live = await open({ tabs: 'all' });
  const applied = [];
  const stopWatching = live.watch(async () => applied.push((await setImmediate(live.current())).tabs));
  await setGrant(settings, 'agent', { tabs: 'own' });
  await live.catchUp();
  stopWatching();
  expect(applied).toEqual(['own']);
});

test('a stopped grant works again once it is resumed', async () => {
  const live = await open();
  await stopGrant(settings, 'agent');
  expect(() => live.current()).toThrow(coded('stopped'));
  await resumeGrant(settings, 'agent');
  expect(live.current().grant).toBe('agent');
});

test('a new grant of the same name does not revive a revoked session', async () => {
  const live = await open();
  await revokeGrant(settings, 'agent');
  expect((await open()).current().grant).toBe('agent');
  expect(() => live.current()).toThrow(coded('revoked'));
});

test('a misspelt field shuts the grant rather than drop a restriction, and it can still be revoked', async () => {
  const live = await open();
  const file = grantFile(settings, 'agent');
  writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file)), hidden: ['a.test'] }));
  expect(() => live.current()).toThrow(/hidden/);
  await revokeGrant(settings, 'agent');
  expect(() => live.current()).toThrow(coded('revoked'));
});

test.each([{ ask: 'actions' }, { deny: ['screenshots'] }])('a grant with %j cannot have cdp', async (terms) => {
  await expect(open({ ...terms, allow: ['cdp'] })).rejects.toThrow(/cannot have cdp/);
  const live = await open({ ask: 'session', allow: ['cdp'] });
  await expect(setGrant(settings, 'agent', terms)).rejects.toThrow(/cannot have cdp/);
  expect(live.current().permissions).toEqual(expect.arrayContaining(['cdp', 'eval', 'screenshots']));
});

test('narrowing from the browser takes cdp away with what it denies, and cannot widen', async () => {
  const live = await open({ allow: ['cdp'] });
  await narrowGrant(settings, 'agent', { deny: ['screenshots'], allow: ['storage'], tabs: 'all' });
  expect(live.current()).toMatchObject({ tabs: 'own', permissions: ['files', 'console', 'network', 'read'] });
});
