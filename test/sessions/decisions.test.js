import { afterAll, expect, test } from 'vitest';
import { loadSettings } from '../../lib/config/settings.ts';
import { addGrant, stopGrant } from '../../lib/grants/changes.ts';
import { findGrant } from '../../lib/grants/store.ts';
import { settleDecisions } from '../../lib/sessions/decisions.ts';
import { makeHome } from '../support/home.js';

const home = makeHome();
const settings = loadSettings(home.env);
afterAll(() => home.remove());

/** Gives what the guard is then told. */
async function settle(decision) {
  let told;
  const request = async (_method, params) => {
    told = params;
  };
  await settleDecisions(settings, { request }, [{ id: 'one', at: Date.now(), ...decision }]);
  return told;
}

test('a Resume lifts the stop before it, and not a later one', async () => {
  const { createdAt } = await addGrant(settings, 'twice', { profiles: null });
  await expect.poll(() => Date.now() > Date.parse(createdAt)).toBe(true);
  await stopGrant(settings, 'twice');
  const resume = { grant: 'twice', change: 'resume' };
  expect((await settle({ ...resume, at: Date.parse(createdAt) })).grants).toMatchObject([{ state: 'stopped' }]);
  expect((await settle(resume)).grants).toMatchObject([{ state: 'active' }]);
});

test('a Stop that has waited does not undo a --resume since, and a later one holds', async () => {
  const { createdAt } = await addGrant(settings, 'resumed', { profiles: null });
  await home.bridge(['grant', 'set', 'resumed', '--resume']);
  const stop = { grant: 'resumed', change: 'stop' };
  await settle({ ...stop, at: Date.parse(createdAt) });
  expect(findGrant(settings, 'resumed').stoppedAt).toBeNull();
  await settle(stop);
  expect(findGrant(settings, 'resumed').stoppedAt).not.toBeNull();
});

test('a Revoke that has waited does not reach a later grant of the same name', async () => {
  await addGrant(settings, 'reborn', { profiles: null });
  await settle({ grant: 'reborn', change: 'revoke', at: Date.now() - 60_000 });
  expect(findGrant(settings, 'reborn')).toBeDefined();
  await settle({ grant: 'reborn', change: 'revoke' });
  expect(findGrant(settings, 'reborn')).toBeUndefined();
});

test.each([
  { grant: 'gone', change: 'deny', what: 'eval' },
  { grant: '../outside', change: 'revoke' },
  { grant: 'twice', change: 'block', what: 'no-such-category' },
])('%j is dropped, and does not hold up every later session', async (decision) => {
  expect((await settle(decision)).settled).toEqual(['one']);
});
