import { beforeEach, expect, test } from 'vitest';
import { Browser } from './support/browser.js';
import { BANK, connect, NO_FOOTPRINT, SHOP } from './support/link.js';

const NEWS_TAB = 1;
const MAIL = 'https://mail.test/';

let browser;
let commands;
beforeEach(() => {
  browser = new Browser();
  commands = 0;
});

async function joined(options = {}, keeper = 'owner') {
  const link = await connect(browser, { id: `d${++commands}`, command: 'do', ...options });
  await link.ask('organize.join', { keeper });
  return link;
}

async function createTab(link) {
  const opening = { newWindow: false, incognito: false, active: false, runs: [{ urls: [SHOP] }] };
  return (await link.ask('organize.open', opening)).tabIds[0];
}

/** Runs one `do` to its end. */
async function run(options, work = () => undefined) {
  const link = await joined(options);
  const result = await work(link);
  await link.ask('session.end');
  await browser.settle();
  return result;
}

test('a kept tab carries its own hidden list, which a later command can add to and not take from', async () => {
  const strict = await run({ hidden: ['bank.test'] }, createTab);
  const lax = await run({ hidden: [] }, createTab);
  expect([strict, lax].map((tabId) => browser.isBlocked(tabId, BANK))).toEqual([true, false]);
  await run({ hidden: ['mail.test'] }, async (link) => {
    await link.ask('tabs.attach', { tabId: strict });
    expect(browser.isBlocked(strict, BANK)).toBe(true);
  });
  expect([BANK, MAIL].map((url) => browser.isBlocked(strict, url))).toEqual([true, true]);
  expect(browser.isBlocked(NEWS_TAB, BANK)).toBe(false);
});

test("it is its caller's own, selected or not, and to another caller it is the person's", async () => {
  const agent = await joined({ command: 'mcp' });
  const tabId = await createTab(agent);
  const stranger = await joined({ tabs: 'all' }, 'grant 7');
  expect(await stranger.tabs()).toMatchObject({ [tabId]: 'person' });
  expect(await agent.tabs()).toEqual({ [tabId]: 'own' });
  await agent.ask('tabs.attach', { tabId });
  expect(await agent.tabs(true)).toEqual({ [tabId]: 'own' });
  expect(await agent.ask('tabs.close', { tabId })).toEqual({ closed: true });
  expect(browser.tabs.has(tabId)).toBe(false);
});

test('a later command neither groups nor closes it, and --close-tabs closes only those that its session opened', async () => {
  const earlier = await run({}, createTab);
  await run({ command: 'mcp', closeTabs: true }, async (link) => {
    await createTab(link);
    await link.ask('tabs.attach', { tabId: earlier });
    await browser.settle();
    expect(browser.tab(earlier).groupId).toBe(-1);
  });
  expect([...browser.tabs.keys()]).toEqual([NEWS_TAB, earlier]);
});

test('what a click of do opened is kept too', async () => {
  const tabId = await run({}, createTab);
  const popup = await run({}, async (link) => {
    await link.ask('tabs.attach', { tabId });
    const { id } = browser.createTab({ url: `${SHOP}popup`, sourceTabId: tabId });
    await browser.settle();
    return id;
  });
  expect(browser.isBlocked(popup, BANK)).toBe(true);
  expect(await (await joined()).tabs()).toEqual({ [tabId]: 'own', [popup]: 'own' });
});

test('it stays blocked through a stopped worker, a new id and a reload, and its rules go when it closes', async () => {
  const first = await run({}, createTab);
  browser.stopWorker();
  const tabId = browser.discardTab(first);
  await browser.settle();
  browser.reloadExtension();
  await browser.settle();
  expect(browser.isBlocked(tabId, BANK)).toBe(true);
  browser.reloadExtension(() => browser.closeTab(tabId));
  await browser.settle();
  expect(browser.footprint()).toEqual(NO_FOOTPRINT);
});

test.each([MAIL, BANK])('the person takes it by entering %s, and its script cannot do that for them', async (url) => {
  const tabId = await run({}, createTab);
  browser.stopWorker();
  browser.navigateByScript(tabId, BANK);
  await browser.settle();
  expect(browser.served).not.toContain(BANK);
  browser.navigate(tabId, url);
  await browser.settle();
  expect(browser.tab(tabId)).toMatchObject({ url, errorOccurred: false });
  expect(browser.footprint()).toEqual(NO_FOOTPRINT);
});

test.each([
  ['one host', () => 'dev.test'],
  ['a host each', (index) => `h${index}.test`],
])("40 hidden ports on %s, five sessions and kept tabs stay within Chromium's 1,000 expressions", async (_, hostOf) => {
  const hidden = Array.from({ length: 40 }, (_, index) => `${hostOf(index)}:${8000 + index}`);
  const tabIds = [await run({ hidden }, createTab)];
  for (let count = 0; count < 5; count++) {
    const { id: tabId } = browser.createTab({ url: `https://site${count}.test/` });
    await (await connect(browser, { id: `s${count}`, tabs: 'all', hidden })).ask('tabs.attach', { tabId });
    tabIds.push(tabId);
  }
  const open = tabIds.flatMap((tabId) => hidden.filter((entry) => !browser.isBlocked(tabId, `http://${entry}/`)));
  expect(open).toEqual([]);
  expect(tabIds.filter((tabId) => browser.isBlocked(tabId, `http://${hostOf(0)}:3000/`))).toEqual([]);
});
