import { beforeEach, describe, expect, test } from 'vitest';
import { Browser } from './support/browser.js';
import { BANK, connect, inPopup, Link, NO_FOOTPRINT, SHOP, termsOf } from './support/link.js';

const NEWS_TAB = 1;
const MINUTE = 60_000;

let browser;
beforeEach(() => {
  browser = new Browser();
});

const isOnBank = (tabId) => browser.tab(tabId).url === BANK && !browser.tab(tabId).errorOccurred;

describe.each(['stopWorker', 'reloadExtension'])('after %s', (fault) => {
  /** Any event starts the next worker. */
  async function restart() {
    await browser.settle();
    browser[fault]();
    browser.activate(NEWS_TAB);
    await browser.settle();
  }

  test("an idle agent's tabs are blocked at every moment, and the person's old and new ones are not", async () => {
    const agent = await connect(browser, { tabs: 'all' });
    const borrowed = browser.createTab({ url: 'https://wiki.test/' }).id;
    const own = await agent.open();
    await agent.ask('tabs.attach', { tabId: borrowed });
    let lapses = 0;
    browser.clock.afterTask = () => {
      if (!browser.isBlocked(own, BANK) || !browser.isBlocked(borrowed, BANK)) lapses++;
    };
    await restart();
    await browser.settle(MINUTE);
    const { id } = browser.createTab({ url: BANK, active: true });
    await browser.settle();
    expect(lapses).toBe(0);
    expect(isOnBank(id)).toBe(true);
    expect(browser.isBlocked(NEWS_TAB, BANK)).toBe(false);
    expect(browser.footprint().attached).toBe(0);
  });

  test("an idle agent's tab that goes to a hidden origin is left blank, and is still its own", async () => {
    const tabId = await (await connect(browser)).open();
    await restart();
    browser.navigateByScript(tabId, BANK);
    await browser.settle();
    expect(browser.served).not.toContain(BANK);
    const back = await connect(browser);
    await back.ask('tabs.attach', { tabId });
    expect(browser.tab(tabId).history).toEqual(['about:blank']);
  });

  test('a blanked tab that the person then puts to use is theirs, and does not close with the session', async () => {
    const tabId = await (await connect(browser)).open();
    await restart();
    browser.navigateByScript(tabId, BANK);
    await browser.settle();
    browser.navigate(tabId, 'https://wiki.test/draft');
    const back = await connect(browser);
    expect(await back.tabs()).toEqual({});
    await back.ask('session.end');
    expect(browser.tab(tabId).url).toBe('https://wiki.test/draft');
  });

  test('what the person opens from a borrowed tab meanwhile is blocked, and is neither grouped, kept nor closed', async () => {
    await (await connect(browser, { tabs: 'all', closeTabs: true })).ask('tabs.attach', { tabId: NEWS_TAB });
    await restart();
    const { id } = browser.createTab({ url: SHOP, sourceTabId: NEWS_TAB });
    await browser.settle();
    expect([browser.isBlocked(id, BANK), browser.tab(id).groupId]).toEqual([true, -1]);
    await browser.settle(61 * MINUTE);
    expect([browser.tabs.has(id), browser.footprint()]).toEqual([true, NO_FOOTPRINT]);
  });

  test.each(['fails', 'drops'])('a session whose return %s half-way goes on waiting, with its blocks', async (how) => {
    const tabId = await (await connect(browser)).open();
    await restart();
    const link = new Link(browser);
    await browser.clock.until(link.greeted);
    if (how === 'fails') browser.failNext('webNavigation.getAllFrames');
    expect(await link.refusal('session.start', termsOf())).toBe(how === 'fails' ? 'internal' : 'not refused');
    link.drop();
    await browser.settle(10 * MINUTE);
    expect(browser.isBlocked(tabId, BANK)).toBe(true);
    expect(await (await connect(browser)).tabs()).toEqual({ [tabId]: 'own' });
  });

  test('each session gets its own tabs back, and no other session can take them meanwhile', async () => {
    const first = await (await connect(browser)).open();
    const second = await (await connect(browser, { id: 'b2' })).open();
    await restart();
    expect(await (await connect(browser, { id: 'c3', tabs: 'all' })).tabs()).toEqual({ [NEWS_TAB]: 'person' });
    expect(await (await connect(browser, { id: 'b2' })).tabs()).toEqual({ [second]: 'own' });
    const back = await connect(browser);
    expect(back.started).toEqual({ remembered: true });
    expect(await back.tabs()).toEqual({ [first]: 'own' });
    expect(browser.liveGroups().map(({ title }) => title)).toEqual(['Agent · a1', 'Agent · b2']);
  });

  test('a tab that had not been used is attached with no connect page in its history', async () => {
    const { connectTabId } = await connect(browser, { wantsTab: true });
    await restart();
    const back = await connect(browser, { wantsTab: true });
    const { tabId } = await back.ask('tabs.open', { spareOnly: false });
    for (const each of new Set([connectTabId, tabId])) {
      await back.ask('tabs.attach', { tabId: each });
      expect(browser.tab(each).history).toEqual(['about:blank']);
    }
  });

  test('a Pause holds, and the person can lift it before the session is back', async () => {
    const tabId = await (await connect(browser)).open();
    await inPopup(browser, { do: 'pause', session: 'a1', paused: true });
    await restart();
    const back = await connect(browser);
    expect(back.joined.standing.paused).toBe(true);
    expect(await back.refusal('tabs.open', { spareOnly: false })).toBe('paused');

    await restart();
    expect((await inPopup(browser, { do: 'pause', session: 'a1', paused: false })).sessions).toMatchObject([
      { id: 'a1', state: 'disconnected', tabs: [{ tabId }] },
    ]);
    expect((await connect(browser)).joined.standing.paused).toBe(false);
  });

  test('a Stop holds, also one that is pressed before the session is back', async () => {
    await (await connect(browser, { grant: 'helper' })).open();
    await restart();
    await inPopup(browser, { do: 'stop', session: 'a1' });
    expect(browser.footprint()).toEqual(NO_FOOTPRINT);
    await restart();
    await expect(connect(browser, { grant: 'helper' })).rejects.toMatchObject({ code: 'stopped' });
    const next = await connect(browser, { id: 'b2', grant: 'helper' });
    expect(next.joined.decisions).toMatchObject([{ grant: 'helper', change: 'stop' }]);
  });

  test('a session that was resumed keeps its first id and its tabs', async () => {
    const first = await connect(browser, { resumeKey: 'key' });
    const tabId = await first.open();
    first.drop();
    await connect(browser, { id: 'b2', resumeKey: 'key' });
    await restart();
    const back = await connect(browser, { id: 'c3', resumeKey: 'key' });
    expect(back.started.resumed).toMatchObject({ id: 'a1', tabIds: [tabId] });
    expect((await inPopup(browser)).sessions).toMatchObject([{ id: 'a1', state: 'active' }]);
    await back.ask('session.end');
    expect(await (await connect(browser, { id: 'd4', tabs: 'all' })).tabs()).toMatchObject({ [tabId]: 'person' });
  });

  test('a command that does not connect again ends, and leaves nothing behind', async () => {
    await (await connect(browser, { command: 'cdp', closeTabs: true })).open();
    await restart();
    expect(browser.footprint()).toEqual(NO_FOOTPRINT);
    expect([...browser.tabs.keys()]).toEqual([NEWS_TAB]);
  });

  test('a session that is not back in an hour ends, and its own tabs stay blocked until the person takes them', async () => {
    const agent = await connect(browser, { tabs: 'all' });
    const tabId = await agent.open();
    await agent.ask('tabs.attach', { tabId: NEWS_TAB });
    await restart();
    await browser.settle(61 * MINUTE);
    expect((await inPopup(browser)).sessions).toEqual([]);
    expect([browser.isBlocked(tabId, BANK), browser.isBlocked(NEWS_TAB, BANK)]).toEqual([true, false]);
    browser.navigate(tabId, BANK);
    await browser.settle();
    expect(isOnBank(tabId)).toBe(true);
    expect(browser.footprint()).toEqual(NO_FOOTPRINT);
  });
});

test("a popup that wakes the worker is the session's, and a tab of the person's that wakes it is theirs", async () => {
  const opener = await (await connect(browser)).open();
  browser.stopWorker();
  const popup = browser.createTab({ url: `${SHOP}popup`, sourceTabId: opener });
  await browser.settle();
  browser.stopWorker();
  const persons = browser.createTab({ url: BANK });
  await browser.settle();
  expect(isOnBank(persons.id)).toBe(true);
  expect(await (await connect(browser)).tabs()).toEqual({ [opener]: 'own', [popup.id]: 'own' });
});

test('a worker that cannot read the ledger leaves the rules as it found them, and goes on once it can', async () => {
  const tabId = await (await connect(browser)).open();
  const { rules } = browser;
  browser.stopWorker();
  browser.failNext('storage.session.get', 4);
  browser.activate(NEWS_TAB);
  await browser.settle(1500);
  expect(browser.rules).toBe(rules);
  expect(await (await connect(browser)).tabs()).toEqual({ [tabId]: 'own' });
});

test.each([0, 1, 2, 3, 5, 8, 13, 21])('a worker that stops %i ms into an ending leaves it to the next', async (ms) => {
  const agent = await connect(browser, { tabs: 'all', closeTabs: true, grant: 'helper' });
  const tabId = await agent.open();
  await agent.ask('tabs.attach', { tabId: NEWS_TAB });
  await browser.settle();
  browser.throwDebuggerOff(tabId, 'canceled_by_user');
  await browser.settle(2 + ms);
  browser.stopWorker();
  browser.activate(NEWS_TAB);
  await browser.settle(5000);
  expect(browser.footprint()).toEqual(NO_FOOTPRINT);
  expect([...browser.tabs.keys()]).toEqual([NEWS_TAB]);
  expect(browser.storage.local.decisions).toMatchObject([{ grant: 'helper', change: 'stop' }]);
});

test('after the browser restarts, no session gets a tab that only has the id of an old one', async () => {
  const tabId = await (await connect(browser)).open();
  browser.restart();
  while (!browser.tabs.has(tabId)) browser.createTab({ url: 'https://diary.test/' });
  const back = await connect(browser);
  expect(back.started).toEqual({});
  expect(await back.tabs()).toEqual({});
  expect(browser.isBlocked(tabId, BANK)).toBe(false);
});

test('what a full disk refused is written once it has room, so a reload lifts nothing', async () => {
  const agent = await connect(browser, { tabs: 'all' });
  browser.failNext('storage.local.set', 100);
  await agent.ask('tabs.attach', { tabId: NEWS_TAB });
  await inPopup(browser, { do: 'pause', session: 'a1', paused: true });
  browser.clearFaults();
  await browser.settle(10_000);
  browser.reloadExtension();
  expect((await connect(browser, { tabs: 'all' })).joined.standing.paused).toBe(true);
  expect(browser.isBlocked(NEWS_TAB, BANK)).toBe(true);
});

test('the disk gets nothing of where the person has been', async () => {
  await (await connect(browser)).open();
  browser.createTab({ url: 'https://diary.test/' });
  await browser.settle();
  expect(JSON.stringify(browser.storage.session)).toContain('diary.test');
  expect(JSON.stringify(browser.storage.local)).not.toMatch(/diary\.test|news\.test/);
});

describe('a session whose link drops', () => {
  test('waits with its tabs and rules and without the debugger, and is resumed with what it saved', async () => {
    const first = await connect(browser, { resumeKey: 'key' });
    const tabId = await first.open();
    await first.ask('session.keepMemo', { memo: 'saved' });
    first.drop();
    await browser.settle(4 * MINUTE);
    expect(browser.footprint()).toMatchObject({ attached: 0, groups: 1 });
    expect(browser.isBlocked(tabId, BANK)).toBe(true);
    const second = await connect(browser, { id: 'b2', resumeKey: 'key' });
    expect(second.started.resumed).toEqual({ id: 'a1', memo: 'saved', tabIds: [tabId] });
  });

  test('gives its tabs to the person after five minutes, also across a restart, and may then go on without them', async () => {
    const first = await connect(browser, { resumeKey: 'key' });
    await first.open();
    await first.ask('session.keepMemo', { memo: 'saved' });
    first.drop();
    await browser.settle(3 * MINUTE);
    browser.stopWorker();
    browser.activate(NEWS_TAB);
    await browser.settle(2 * MINUTE + 1000);
    expect(browser.footprint()).toEqual(NO_FOOTPRINT);
    const second = await connect(browser, { id: 'b2', resumeKey: 'key' });
    expect(second.started).toEqual({ resumed: { id: 'a1', memo: 'saved', tabIds: [] } });
  });

  test('is still paused when it goes on after that', async () => {
    const first = await connect(browser, { resumeKey: 'key' });
    await inPopup(browser, { do: 'pause', session: 'a1', paused: true });
    first.drop();
    await browser.settle(6 * MINUTE);
    expect((await connect(browser, { resumeKey: 'key' })).joined.standing.paused).toBe(true);
  });

  test('is taken from a link that only seems alive, and that link can do nothing more', async () => {
    const first = await connect(browser, { resumeKey: 'key' });
    const tabId = await first.open();
    const second = await connect(browser, { id: 'b2', resumeKey: 'key' });
    await browser.settle();
    expect(first.eventsOf('session.ended')).toMatchObject([{ code: 'cancelled' }]);
    expect(first.isClosed).toBe(true);
    expect(await second.tabs()).toEqual({ [tabId]: 'own' });
  });

  test('ends at once if it cannot be resumed, and one that has ended is not resumed', async () => {
    const [plain, resumable] = [await connect(browser), await connect(browser, { id: 'b2', resumeKey: 'key' })];
    await plain.open();
    plain.drop();
    await resumable.ask('session.end');
    await browser.settle();
    expect(browser.footprint()).toEqual(NO_FOOTPRINT);
    await expect(connect(browser, { resumeKey: 'key' })).rejects.toMatchObject({ code: 'stopped' });
  });
});

test('a reload for an upgrade waits until every session has ended, also one that waits after a restart', async () => {
  await (await connect(browser)).open();
  const askForReload = async () => {
    const link = await connect(browser, { id: 'b2' });
    await link.ask('session.end');
    link.socket.deliver({ type: 'reload', version: 1 });
    await browser.settle();
    return link.closeCode;
  };
  expect(await askForReload()).toBe(4000);
  browser.stopWorker();
  expect(await askForReload()).toBe(4000);
  await (await connect(browser)).ask('session.end');
  const { worker } = browser;
  await askForReload();
  expect(browser.worker).not.toBe(worker);
});
