import { beforeEach, expect, test } from 'vitest';
import { Browser } from './support/browser.js';
import { connect, SHOP } from './support/link.js';

const NEWS_TAB = 1;

let browser;
beforeEach(() => {
  browser = new Browser();
});

/** Whether the browser goes on to ask the person for a name and a password. */
async function asksPerson(tabId, details = {}) {
  let answer;
  browser.emit('webRequest.onAuthRequired', { tabId, type: 'sub_frame', isProxy: false, ...details }, (given) => {
    answer = given;
  });
  await browser.settle();
  return !answer.cancel;
}

const scriptsOf = (tabId) =>
  browser.commands
    .filter((each) => each.tabId === tabId && /^Page\.(?:add|remove)Script/.test(each.method))
    .filter(({ params }) => params.source?.includes('browser-bridge.print') ?? true)
    .map(({ method }) => /add|remove/.exec(method)[0]);

test("a frame of the agent's page gets no sign-in prompt, and the person's tabs, a whole page and a proxy do", async () => {
  expect(await asksPerson(NEWS_TAB)).toBe(true);
  const tabId = await (await connect(browser)).open();
  expect(await asksPerson(tabId)).toBe(false);
  expect(await asksPerson(tabId, { type: 'main_frame' })).toBe(true);
  expect(await asksPerson(tabId, { isProxy: true })).toBe(true);
  expect(await asksPerson(NEWS_TAB)).toBe(true);
});

test.each([true, false])('a hand-over loads the page again only if a prompt was kept from it (%s)', async (wasKept) => {
  const agent = await connect(browser);
  const tabId = await agent.open();
  if (wasKept) await asksPerson(tabId);
  const reloaded = [];
  browser.reloadTab = (id) => void reloaded.push(id);
  const prompt = { kind: 'handover', tabId, reason: 'Sign in', ranScript: false };
  agent.send('prompt.ask', { id: 'prompt', ms: 60_000, prompt }).catch(({ code }) => code);
  await browser.settle();
  expect(reloaded).toEqual(wasKept ? [tabId] : []);
  expect(await asksPerson(tabId)).toBe(true);
});

test('a tab that the person turns to may print and ask for sign-in, until the next call', async () => {
  const agent = await connect(browser);
  const tabId = await agent.open();
  browser.activate(tabId);
  await browser.settle();
  expect([await asksPerson(tabId), scriptsOf(tabId)]).toEqual([true, ['add', 'remove']]);
  await agent.ask('tabs.work', { tabId, working: true });
  expect([await asksPerson(tabId), scriptsOf(tabId)]).toEqual([false, ['add', 'remove', 'add']]);
});

test('a popup is kept from printing before it is selected, and the session hears nothing else of it', async () => {
  const agent = await connect(browser);
  const popup = browser.createTab({ url: `${SHOP}invoice`, sourceTabId: await agent.open() });
  await browser.settle();
  expect(scriptsOf(popup.id)).toEqual(['add']);
  for (const value of ['Hello', 'browser-bridge kept this page from printing.']) {
    browser.emitFromPage(popup.id, 'Runtime.consoleAPICalled', { args: [{ value }], timestamp: browser.clock.now });
  }
  await browser.settle();
  expect(agent.eventsOf('tab.askedToPrint')).toEqual([{ tabId: popup.id }]);
  expect(agent.eventsOf('cdp.event').filter(({ tabId }) => tabId === popup.id)).toEqual([]);
});
