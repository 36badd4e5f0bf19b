import { spawn } from 'node:child_process';
import { once } from 'node:events';
import puppeteer from 'puppeteer-core';
import { expect, onTestFinished, test } from 'vitest';
import { BRIDGE } from '../../support/home.js';
import { findPrompt, openPopup } from '../../support/pages.js';
import { ownerOf } from '../../support/sessions.js';
import { useSupervisedDesk } from '../../support/supervised-desk.js';
import { endProcess, until } from '../../support/wait.js';

const { desk, supervisor } = useSupervisedDesk({
  routes: {
    '/reports': '<a href="/report">Export</a>',
    '/report': (_request, response) => {
      response.setHeader('content-disposition', 'attachment; filename="report.csv"');
      return 'a,b\n';
    },
  },
});
const owner = ownerOf(desk);
const isOpen = async (part) => (await desk.person.tabs()).some(({ url }) => url.includes(part));

test('a session keeps its id, and its one line in the list, when its carrier drops and it resumes', async () => {
  await supervisor.addGrant('resumed');
  const agent = await supervisor.agent(['--close-tabs'], { host: 'resumed' });
  await agent.call('navigate', { url: desk.site.url('/first') });
  const [{ id, startedAt }] = await owner.sessions();
  const looks = [];
  const stateIs = (wanted) => async () => {
    const sessions = await owner.sessions();
    looks.push(sessions.map((each) => each.id).join());
    return sessions.some(({ state }) => state === wanted);
  };

  supervisor.network.down();
  await until('the drop', stateIs('disconnected'));
  supervisor.network.up();
  await until('the return', stateIs('active'));
  expect(new Set(looks)).toEqual(new Set([id]));
  expect(await owner.sessions()).toMatchObject([{ id, startedAt }]);
  expect(await agent.call('status')).toContain(`Session: ${id}, active`);

  await owner.run(['sessions', 'stop', id]);
  expect((await agent.try('snapshot')).text).toContain('stopped: ');
  expect(new Set((await owner.log('resumed')).flatMap(({ session }) => session ?? []))).toEqual(new Set([id]));
  await expect.poll(() => isOpen('/first')).toBe(false);
});

test('a paused cdp client hears nothing of its page and cannot close it, and can do both after Continue', async () => {
  await owner.addGrant('scripted', '--allow', 'cdp');
  const cdp = spawn(BRIDGE, ['cdp', 'Default', '--grant', 'scripted'], { env: desk.home.env });
  onTestFinished(() => endProcess(cdp));
  const browser = await puppeteer.connect({ browserWSEndpoint: String(await once(cdp.stdout, 'data')).trim() });
  const page = await browser.newPage();
  await page.goto(desk.site.url('/to-close'));
  const closes = async () =>
    (await owner.log('scripted'))
      .filter(({ tool, detail }) => [tool, detail].includes('Target.closeTarget'))
      .map(({ event, code }) => [event, code]);

  const popup = await openPopup(desk.person);
  await popup.click('Pause');
  await expect.poll(async () => (await owner.sessions()).map(({ state }) => state)).toContain('paused');
  const heard = [];
  page.on('console', (message) => heard.push(message.text())).on('request', (request) => heard.push(request.url()));
  await desk.person.evaluate(
    await desk.person.findTab('/to-close'),
    `console.log('private'), fetch('/private').then(() => 1)`,
  );
  const session = await browser.target().createCDPSession();
  const { targetInfos } = await session.send('Target.getTargets');
  const { targetId } = targetInfos.find(({ url }) => url.includes('/to-close'));
  await expect(session.send('Target.closeTarget', { targetId })).rejects.toThrow(/paused: /);
  expect([await isOpen('/to-close'), await closes()]).toEqual([true, [['refusal', 'paused']]]);

  await popup.click('Continue');
  await popup.shows('Active');
  await popup.close();
  await page.evaluate(`console.log('public')`);
  await expect.poll(() => heard).toEqual(['public']);
  expect(await session.send('Target.closeTarget', { targetId })).toEqual({ success: true });
  await expect.poll(() => isOpen('/to-close')).toBe(false);
  await expect(session.send('Target.closeTarget', { targetId })).rejects.toThrow(/No target/);
});

test('after a cancelled batch, the next result says which steps ran and what they saved', async () => {
  await owner.addGrant('batched', '--allow', 'flows');
  const agent = await desk.agent(['--grant', 'batched', '--caps', 'flows', '--close-tabs']);
  const steps = [
    { tool: 'navigate', args: { url: desk.site.url('/reports') } },
    { tool: 'click', args: { target: 'a' } },
    { tool: 'take_screenshot', args: { filename: 'seen.png' } },
    { tool: 'wait_for', args: { time: 30 } },
    { tool: 'navigate', args: { url: desk.site.url('/too-far') } },
  ];
  const cancelling = new AbortController();
  const batch = agent.try('batch', { steps }, { signal: cancelling.signal }).catch(() => 'cancelled');
  await until(
    'three steps',
    async () => (await owner.sessions()).at(-1).lastAction?.tool === 'browser_take_screenshot',
  );
  cancelling.abort();
  expect(await batch).toBe('cancelled');

  const next = await agent.call('snapshot');
  expect(next).toContain('Step 4 of 5 (browser_wait_for) was cut short. Those before it ran, and none after it.');
  for (const file of ['(report.csv)', '(seen.png)']) expect(next).toContain(file);
  expect(next).toContain('/reports');
  expect(await agent.call('snapshot')).not.toMatch(/cut short|report\.csv/);
});

test('when the browser quits during a hand-over, the agent is told so and no session is active', async () => {
  const [agent, idle] = await Promise.all([desk.agent(), desk.agent()]);
  await idle.call('status');
  await agent.call('navigate', { url: desk.site.url('/sign-in') });
  const waiting = agent.try('needs_human', { reason: 'Sign in' });
  await findPrompt(desk.person);
  await desk.browser.stop();
  onTestFinished(desk.startBrowser);

  // The browser may close the tab before it closes the link.
  expect((await waiting).text).toMatch(/^### Error\n(browser_not_running: |link_lost: |denied: .*closed the tab)/);
  await expect
    .poll(async () => (await owner.sessions()).map(({ state }) => state))
    .toEqual(['not_connected', 'not_connected']);
});
