import { expect, test } from 'vitest';
import { Browser } from './support/browser.js';
import { BANK, connect, NO_FOOTPRINT, SHOP } from './support/link.js';

test.each([
  ['hang', () => new Promise(() => undefined)],
  ['reject', () => Promise.reject(new Error('not supported'))],
  ['are absent', undefined],
])('where tab-group calls %s, stubs answer them, sessions work, and a group is refused', async (_how, broken) => {
  const browser = new Browser({
    alterApi(chrome) {
      Object.assign(chrome.tabs, { group: broken, ungroup: broken });
      chrome.tabGroups = broken && { query: broken, get: broken, update: broken, move: broken };
    },
  });
  const { tabs, tabGroups } = browser.worker.chrome;
  const calls = Promise.all([tabGroups.query({}), tabs.group({ tabIds: [1] }), tabs.group({})]);
  const [groups, first, second] = await browser.clock.until(calls);
  expect([groups, typeof first, second]).toEqual([[], 'number', first]);

  const link = await connect(browser, { closeTabs: true });
  const tabId = await link.open();
  expect([browser.tab(tabId).url, browser.isBlocked(tabId, BANK)]).toEqual([SHOP, true]);

  await link.ask('organize.join', { keeper: 'owner' });
  const before = [...browser.tabs.keys()];
  const runs = [{ urls: [SHOP], group: { title: 'G' } }];
  expect(await link.refusal('organize.open', { newWindow: true, incognito: false, active: false, runs })).toBe(
    'unsupported',
  );
  expect([...browser.tabs.keys()]).toEqual(before);

  await link.ask('session.end');
  await browser.settle();
  expect([browser.tabs.has(tabId), browser.footprint()]).toEqual([false, NO_FOOTPRINT]);
});
