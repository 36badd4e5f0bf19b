import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { SAMPLES } from '../support/home.js';
import { Browser } from './support/browser.js';
import { BANK, connect, inPopup, NO_FOOTPRINT, SHOP } from './support/link.js';

/** What the extension of release 0.1.0 had stored: a stopped grant, a waiting decision, and an idle session's tab. */
const stored = () => JSON.parse(readFileSync(`${SAMPLES}/extension-storage/0.1.0.json`, 'utf8'));
const [
  [
    SESSION,
    {
      tabs: [{ targetId }],
    },
  ],
] = Object.entries(stored().heldTabs.sessions);

test('stopped grants stay stopped, and waiting decisions reach the next session', async () => {
  const browser = new Browser({ local: stored() });
  expect((await inPopup(browser)).grants).toContainEqual(
    expect.objectContaining({ name: 'stopped', state: 'stopped' }),
  );
  expect(browser.footprint()).toEqual(NO_FOOTPRINT);
  expect((await connect(browser)).joined).toMatchObject({ ownerStop: 'browser', decisions: stored().decisions });
});

test("an idle session's tab is blocked, is out of others' reach, and is its own when it is back", async () => {
  let tabId;
  const prepare = (made) => {
    made.hiddenInBuild = ['bank.test'];
    tabId = Object.assign(made.createTab({ url: SHOP }), { targetId }).id;
  };
  const browser = new Browser({ local: stored(), prepare });
  await browser.settle();
  expect([browser.isBlocked(tabId, BANK), browser.isBlocked(1, BANK)]).toEqual([true, false]);
  browser.reloadExtension();
  expect(await (await connect(browser, { tabs: 'all' })).tabs()).toEqual({ 1: 'person' });
  expect(await (await connect(browser, { id: SESSION, grant: 'idle' })).tabs()).toEqual({ [tabId]: 'own' });
  expect(browser.storage.local).not.toHaveProperty('heldTabs');
});
