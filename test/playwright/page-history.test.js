import { expect, test } from 'vitest';
import { MOST_OPEN_REQUESTS } from '../../lib/playwright/history/open-requests.ts';
import { KEPT_ENTRIES } from '../../lib/playwright/history/page-history.ts';
import { openTab, SITE } from './made-up-browser.js';

function times(count, act) {
  for (let number = 1; number <= count; number++) act(number);
}

/** What Playwright's client and server hold, by table. */
function heldBy(page) {
  const client = page._connection;
  const server = client.toImpl(page);
  const network = server.delegate._networkManager;
  const tab = page[Object.getOwnPropertySymbols(page).find(({ description }) => description === 'tabSymbol')];
  return {
    clientObjects: client._objects.size,
    serverObjects: client.toImpl(client)._dispatcherByGuid.size,
    openRequests: network._requestIdToRequest.size,
    awaitedHeaders: network._responseExtraInfoTracker._requests.size,
    popups: server.delegate._nextWindowOpenPopupFeatures.length,
    inTab: Object.values(tab).filter(Array.isArray).flat().length,
  };
}

test('the request list keeps the newest, with their numbers, and says how many it left out', async () => {
  const { browser, run } = await openTab();
  times(KEPT_ENTRIES + 50, (number) => browser.request(`/poll/${number}`));
  const { text, notes } = await run('network_requests');
  const lines = text.split('\n');
  expect(lines).toHaveLength(KEPT_ENTRIES);
  expect(lines[0]).toBe(`51. [GET] ${SITE}/poll/51 => [200] OK`);
  expect(lines.at(-1)).toBe(`1050. [GET] ${SITE}/poll/1050 => [200] OK`);
  expect(notes).toEqual([expect.stringContaining('50 older requests')]);
  expect((await run('network_request', { index: 51 })).text).toContain('/poll/51\n');
  await expect(run('network_request', { index: 50 })).rejects.toThrow('no longer keeps request 50');
  expect((await run('network_request', { index: 1051 })).errors).toEqual([expect.stringContaining('not found')]);
});

test('after a navigation the lists start afresh, and `all` still has what came before', async () => {
  const { browser, run, caughtUp } = await openTab();
  times(KEPT_ENTRIES, () => browser.request('/before'));
  times(KEPT_ENTRIES, () => browser.log('before'));
  await caughtUp();
  await run('navigate', { url: `${SITE}/next` });
  browser.request('/after');
  browser.log('after');
  browser.emit('Page.navigatedWithinDocument', { frameId: 'main', url: `${SITE}/next#part` });
  for (const tool of ['network_requests', 'console_messages']) {
    const [present, all] = [await run(tool), await run(tool, { all: true })];
    expect(present).toMatchObject({ text: expect.stringContaining('after'), notes: [] });
    expect(present.text).not.toContain('before');
    expect(all).toMatchObject({
      text: expect.stringContaining('before'),
      notes: [expect.stringContaining(' 1 older')],
    });
  }
});

test('a flood of console messages pushes out the oldest messages, and no uncaught error', async () => {
  const { browser, run } = await openTab();
  browser.throw('the first error');
  times(KEPT_ENTRIES + 7, (number) => browser.log(`line ${number}`));
  const { text, notes } = await run('console_messages');
  expect(text.match(/line \d+/g)).toEqual(Array.from({ length: KEPT_ENTRIES }, (_, at) => `line ${at + 8}`));
  expect(text).toContain('the first error');
  expect(notes).toEqual([expect.stringContaining('7 older console entries')]);
});

test("the browser's own hints are no console entries", async () => {
  const { browser, view, run } = await openTab();
  browser.emit('Log.entryAdded', {
    entry: { source: 'recommendation', level: 'verbose', text: 'A hint', timestamp: 1 },
  });
  browser.log('a line', 'debug');
  const { text } = await run('console_messages', { level: 'debug' });
  expect(text).toMatch(/Total messages: 1 .*a line/s);
  expect(text + (await view.look()).console.entries).not.toContain('A hint');
});

test('large entries are dropped by their size, long before there are too many', async () => {
  const { browser, run } = await openTab();
  const large = 'x'.repeat(1_000_000);
  times(12, () => browser.request('/upload', { body: large }));
  times(12, () => browser.log(large));
  for (const tool of ['network_requests', 'console_messages']) {
    expect((await run(tool, { filename: 'list' })).notes).toEqual([expect.stringContaining(' 4 older')]);
  }
});

test.each([
  ['requests', KEPT_ENTRIES, (browser) => browser.request('/poll')],
  ['requests that never end', MOST_OPEN_REQUESTS, (browser) => browser.request('/poll', { ends: false })],
  ['console messages', 1, (browser) => browser.log('line')],
  ['uncaught errors', 1, (browser) => browser.throw('error')],
  ['popups', 1, (browser) => browser.emit('Page.windowOpen', { windowFeatures: [] })],
  [
    'frames',
    100,
    (browser, id) => {
      browser.commit(id, { hasWorlds: false });
      browser.emit('Page.frameDetached', { frameId: id, reason: 'remove' });
    },
  ],
  [
    'dialogs',
    100,
    (browser) => {
      browser.emit('Page.javascriptDialogOpening', { type: 'alert', message: 'Hello' });
      browser.emit('Page.javascriptDialogClosed', {});
    },
  ],
  [
    'documents that each leave a socket open',
    100,
    (browser, requestId) => {
      browser.emit('Network.webSocketCreated', { requestId, url: 'wss://app.test' });
      browser.emit('Network.webSocketWillSendHandshakeRequest', { requestId, request: { headers: {} } });
      browser.commit();
    },
  ],
])('Playwright holds no more after more %s', async (_what, bound, act) => {
  const { browser, page, caughtUp } = await openTab();
  const heldAfter = async (count, round) => {
    times(count, (number) => act(browser, `${round}-${number}`));
    // What the first round trip lets go of is gone by the end of the second.
    await caughtUp();
    await caughtUp();
    return heldBy(page);
  };
  const full = await heldAfter(bound + 5, 'first');
  expect(await heldAfter(50, 'second')).toEqual(full);
});
