import { expect, test } from 'vitest';
import { useDesk } from '../../support/desk.js';

const repeat = (times, statement) => `for (let i = 0; i < ${times}; i++) ${statement};`;
const LINES = repeat(30_000, `console.log('line', i)`);

const routes = {
  '/counter': '<button onclick="this.nextSibling.textContent++">Count</button><output>0</output>',
  '/loud': `<script>${LINES}</script>`,
  '/ordinary': `<script>${repeat(300, `console.log('line', i), fetch('/counter')`)}</script>`,
};
const desk = useDesk({ routes });

const run = (agent, script) => agent.call('evaluate', { function: `() => { ${script} }` });

/** Everything that the agent has been told, with the notices that were waiting. This asks nothing of the page. */
async function noticesOf(agent) {
  await agent.call('tabs', { action: 'list' });
  return agent.received();
}

async function droppedSoFar(agent) {
  const counts = (await noticesOf(agent)).matchAll(/Tab 0 sent too many events, so reports of (\d+) console/g);
  return [...counts].reduce((sum, [, count]) => sum + Number(count), 0);
}

async function agentAt(path, name) {
  const agent = await desk.agent(['--close-tabs']);
  await agent.call('navigate', { url: desk.site.url(path, name) });
  return agent;
}

test('each kind of console flood is cut in the page and counted, and its last lines arrive', async () => {
  const agent = await agentAt('/ordinary');
  expect(await agent.call('console_messages')).toMatch(/line 299 @ \S+\/ordinary/);
  expect(agent.received()).not.toContain('too many events');

  expect(await run(agent, repeat(100_000, `console.log('line', i)`))).toMatch(/Tab 0 sent too many events/);
  expect(await agent.call('console_messages')).toContain('line 99999');
  expect(await droppedSoFar(agent)).toBeGreaterThan(95_000);

  const frame = `http://localhost:${desk.site.port}/loud`;
  for (const [flood, dropped] of [
    [repeat(10_000, `reportError(new Error('broken'))`), 9000],
    [repeat(100, `console.log('word '.repeat(1e6))`), 99],
    [`new Worker(URL.createObjectURL(new Blob([${JSON.stringify(LINES)}])))`, 28_000],
    [`document.body.append(Object.assign(document.createElement('iframe'), { src: '${frame}' }))`, 28_000],
  ]) {
    agent.takeReceived();
    await run(agent, flood);
    await expect.poll(() => droppedSoFar(agent)).toBeGreaterThan(dropped);
  }
});

test('beside an endless flood, another session clicks and the noisy one looks and leaves', async () => {
  const [quiet, noisy] = [await agentAt('/counter', 'quiet'), await agentAt('/counter')];
  await run(noisy, `setInterval(() => { ${LINES} }, 100)`);
  await expect.poll(() => noticesOf(noisy)).toContain('too many events');
  await quiet.call('click', { target: 'text=Count' });
  expect(await run(quiet, `return 'is ' + document.querySelector('output').value`)).toContain('is 1');
  expect(await noisy.call('snapshot')).toContain('Count');
  expect(await noisy.call('console_messages')).toContain('line 29999');
  expect(await noisy.call('navigate', { url: desk.site.url('/elsewhere') })).toContain('app.localhost/elsewhere');
});

test('a flood that gets round the limit in the page costs it the debugger, and its count is a lower bound', async () => {
  const agent = await agentAt('/counter');
  const flood = `const { log } = console.context('unlimited'); ${repeat(30_000, 'log(i)')}`;
  await agent.try('evaluate', { function: `() => { setTimeout(() => { ${flood} }, 600) }` });
  await expect.poll(() => noticesOf(agent)).toContain('more may be missing');
  expect(await agent.call('navigate', { url: desk.site.url('/elsewhere') })).toContain('app.localhost/elsewhere');
});

test("the person's tab has its own console back once the session lets go of it", async () => {
  const tab = await desk.person.open(desk.site.url('/counter?mine'));
  await desk.person.evaluate(tab, 'void (window.original = console.log)');
  const agent = await desk.agent();
  await agent.select('?mine');
  expect(await run(agent, LINES)).toContain('too many events');
  await agent.close();
  await expect.poll(() => desk.person.evaluate(tab, 'original === console.log')).toBe(true);
});
