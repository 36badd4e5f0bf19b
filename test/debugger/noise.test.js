import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Noise } from '../../extension-patch/guard/debugger/noise.ts';
import { addDropped, describeDropped } from '../../lib/debugger/dropped.ts';

beforeEach(() => {
  vi.useFakeTimers();
  const answer = async () => ({});
  vi.stubGlobal('chrome', { debugger: { sendCommand: answer }, tabs: { get: answer } });
});
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

/** A tab's events, sent through its limits as the attachment sends them. */
function noisyTab() {
  let total;
  const noise = new Noise(1, (dropped) => {
    total = addDropped(total, dropped);
  });
  noise.begin();
  const passes = (method, params) => !noise.absorbs(method, params) && noise.admits({ method, params });
  return {
    noise,
    passes,
    /** Gives how many passed. The worker keeps up with them. */
    async send(count, method, paramsOf) {
      let passed = 0;
      for (let index = 0; index < count; index++) passed += Number(await passes(method, paramsOf(index)));
      return passed;
    },
    dropped() {
      noise.noteCommand('Runtime.evaluate');
      return total;
    },
  };
}

const line = (value = 'a line') => ({ timestamp: Date.now(), args: [{ value }] });
const request = (requestId, type = 'Fetch') => ({ requestId, type });

test('an ordinary page loses nothing', async () => {
  const tab = noisyTab();
  expect(await tab.send(900, 'Runtime.consoleAPICalled', () => line())).toBe(900);
  expect(await tab.send(900, 'Network.requestWillBeSent', request)).toBe(900);
  expect(tab.dropped()).toBeUndefined();
});

test.each([
  ['console', 'Runtime.consoleAPICalled', () => line()],
  ['console', 'Runtime.consoleAPICalled', () => line('x'.repeat(1e6))],
  ['console', 'Runtime.exceptionThrown', () => ({ timestamp: Date.now(), exceptionDetails: {} })],
  ['console', 'Log.entryAdded', () => ({ entry: { timestamp: Date.now(), text: 'failed' } })],
  ['requests', 'Network.requestWillBeSent', request],
  ['messages', 'Network.webSocketFrameReceived', () => request('socket')],
])('a flood of %s (%s) is bounded and counted, and a quiet while ends it', async (kind, method, paramsOf) => {
  const tab = noisyTab();
  const passed = await tab.send(10_000, method, paramsOf);
  expect(passed).toBeLessThanOrEqual(3000);
  expect(tab.dropped()).toMatchObject({ [kind]: 10_000 - passed, atLeast: false });
  vi.advanceTimersByTime(5000);
  expect(tab.passes(method, paramsOf(-1))).toBe(true);
});

test('a request passes whole or not at all, and what a client cannot do without always passes', async () => {
  const tab = noisyTab();
  await tab.send(2000, 'Network.requestWillBeSent', request);
  await tab.send(4000, 'Runtime.consoleAPICalled', () => line());
  expect([0, 1999].map((id) => tab.passes('Network.loadingFinished', request(id)))).toEqual([true, false]);
  expect(tab.passes('Network.requestWillBeSent', request('page', 'Document'))).toBe(true);
  const needed = ['Page.frameAttached', 'Runtime.executionContextCreated', 'Page.javascriptDialogOpening'];
  expect([...needed, 'Fetch.requestPaused'].filter((method) => !tab.passes(method, {}))).toEqual([]);
  tab.noise.noteCommand('Fetch.enable');
  expect(tab.passes('Network.requestWillBeSent', request('routed'))).toBe(true);
});

test('a tab that fills the queue has overflowed, and its count is a lower bound', () => {
  const tab = noisyTab();
  for (let index = 0; index < 5000; index++) tab.passes('Runtime.consoleAPICalled', line());
  expect(tab.noise.hasOverflowed).toBe(true);
  tab.noise.noteLostSight();
  expect(describeDropped('Tab 0', tab.dropped())).toMatch(/at least \d+ console entries/);
});

test('the entries that each new attachment is told again are no flood', () => {
  const old = line();
  vi.advanceTimersByTime(1);
  const tab = noisyTab();
  for (let index = 0; index < 5000; index++) tab.passes('Runtime.consoleAPICalled', old);
  expect([tab.noise.hasOverflowed, tab.dropped()]).toEqual([false, undefined]);
});
