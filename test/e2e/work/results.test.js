import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { refOf, startAgent } from '../../support/agent.js';
import { SAMPLES } from '../../support/home.js';
import { firstBlock, readOn } from '../../support/paging.js';
import { useSupervisedDesk } from '../../support/supervised-desk.js';
import { until } from '../../support/wait.js';

const { PNG } = createRequire(import.meta.url)('playwright-core/lib/utilsBundle');
const sample = (name) => readFileSync(join(SAMPLES, 'pages', name));
const typed = (type, body) => (_request, response) => void response.setHeader('content-type', type).end(body);
const records = [];

const { desk, supervisor } = useSupervisedDesk({
  flags: ['--force-device-scale-factor=2'],
  routes: {
    ...Object.fromEntries(['long-panel', 'tall', 'zoom'].map((name) => [`/${name}`, `${sample(`${name}.html`)}`])),
    '/rec': async (request) => String(records.push(await text(request))),
    '/scrolled': `<body style="margin:0;height:3000px"><input type=password value=${'w'.repeat(9)} id=secret>
      <iframe style="position:absolute;top:2000px;left:90px" srcdoc="<p id=far style='background:#00f;height:30px;width:60px'>"></iframe>`,
    '/rtl': `<html dir=rtl><body style="margin:0;width:3000px"><p style="margin-right:2500px;background:#00f;height:30px;width:60px">`,
    '/bodies': `<script>Promise.all(['/empty', '/large', '/moved', '/invoice.pdf'].map(async (path) => (await fetch(path)).text()))
      .then(() => document.write('Loaded'))</script>`,
    '/empty': typed('text/plain', ''),
    '/large': typed('text/plain', 'x'.repeat(25_000_000)),
    '/moved': (_request, response) => void response.writeHead(302, { location: '/empty' }).end(),
    '/invoice.pdf': typed('application/pdf', sample('invoice.pdf')),
    '/upload': `<input type=file aria-label=File onchange="navigator.sendBeacon('/rec', 'got ' + files[0].size)">
      <a href=/hangs>Order</a>`,
    '/hangs': () => new Promise(() => records.push('ordered')),
  },
});

/** Claude Code, on another machine and under a new grant. */
async function open(path) {
  const words = ['--host', 'supervisor', 'mcp', 'Default', '--caps', 'vision'];
  const agent = await desk.share('claude', () => startAgent(supervisor.home, words, { name: 'claude-code' }));
  records.splice(0);
  return { agent, page: await agent.call('navigate', { url: desk.site.url(path) }) };
}

async function pictureOf(agent, args) {
  const { images, text: said } = await agent.try('take_screenshot', args);
  expect(images, said).toHaveLength(1);
  return PNG.sync.read(Buffer.from(images[0].data, 'base64'));
}

/** The box around the pixels of a pure colour: 0 is red, and 2 is blue. */
function boxOf({ data, width }, channel) {
  const box = { left: Infinity, top: Infinity, right: 0, bottom: 0 };
  for (let at = 0; at < data.length; at += 4) {
    if (data[at + channel] < 200 || data[at] + data[at + 1] + data[at + 2] > 350) continue;
    const [x, y] = [(at / 4) % width, Math.floor(at / 4 / width)];
    Object.assign(box, { left: Math.min(box.left, x), top: Math.min(box.top, y) });
    Object.assign(box, { right: Math.max(box.right, x + 1), bottom: y + 1 });
  }
  return box;
}

const near = (number) => expect.toSatisfy((actual) => Math.abs(actual - number) <= 2);

test.each(['n=1200', 'n=700&zh'])('a long page (%s) comes in pages that hold its open dialog', async (query) => {
  const { agent, page } = await open(`/long-panel?${query}`);
  expect(await agent.call('click', { target: refOf(page, 'Open panel') })).toContain('Apply');
  const results = await readOn(agent, await agent.call('snapshot'));
  expect(results[0]).toMatch(/Go on with offset.*dialog "Options".*Apply/s);
  expect(Math.max(...results.map(({ length }) => length))).toBeLessThan(50_000);
  const { _meta } = await agent.try('snapshot', { filename: 'whole.yml' });
  expect(results.map((result) => firstBlock(result.split('### Snapshot')[1])).join('')).toBe(
    readFileSync(_meta['browser-bridge/files'][0].path, 'utf8'),
  );
});

test.each([0.8, 1.5, 1])('at a zoom of %d on a dense screen, pictures show what is there', async (zoom) => {
  const { agent } = await open('/zoom');
  await desk.person.inGuard(
    `chrome.tabs.query({ title: 'zoom' }).then(([{ id }]) => chrome.tabs.setZoom(id, ${zoom}))`,
  );
  const isZoomed = (record) => Math.abs(record.split('dpr ')[1] - 2 * zoom) < 0.01;
  await agent.call('navigate', { url: desk.site.url('/zoom') });
  const [, width, height] = (await until('the zoom', () => records.findLast(isZoomed))).split(' ').map(Number);

  const whole = await pictureOf(agent);
  expect([whole.width, whole.height]).toEqual([near(width), near(height)]);
  const square = boxOf(whole, 0);
  await agent.call('mouse_click_xy', { x: (square.left + square.right) / 2, y: (square.top + square.bottom) / 2 });
  await expect.poll(() => records.at(-1)).toContain('square HIT');
  // In so small a window, the fields would lie over the button.
  const inPage = async (script) => desk.person.evaluate(await desk.person.findTab('/zoom'), script);
  await inPage(`for (const field of document.querySelectorAll('input')) field.style.left = 0`);
  const filled = { left: near(0), top: near(0), right: near(60), bottom: near(30) };
  expect(boxOf(await pictureOf(agent, { target: 'text=Far' }), 2)).toEqual(filled);

  const code = async () => (await pictureOf(agent, { target: '[aria-label=Code]' })).data;
  const covered = await code();
  await inPage(`document.querySelector('input').value = '11111111'`);
  expect(covered.equals(await code())).toBe(true);

  const scrolled = await agent.call('navigate', { url: desk.site.url('/scrolled') });
  expect(boxOf(await pictureOf(agent, { target: refOf(scrolled, 'paragraph') }), 2)).toEqual(filled);
  const inViewport = boxOf(await pictureOf(agent), 2);
  expect([inViewport.right - inViewport.left, inViewport.bottom - inViewport.top]).toEqual([near(60), near(30)]);
  expect(boxOf(await pictureOf(agent, { fullPage: true }), 2).top).toEqual(near(2018));
});

test('a picture of an element holds it in a wide page that is read from the right', async () => {
  const { agent } = await open('/rtl');
  expect(boxOf(await pictureOf(agent), 2).right).toBe(0);
  expect(boxOf(await pictureOf(agent, { target: 'p' }), 2)).toMatchObject({ left: near(0), right: near(60) });
});

test('a picture of a tall page is within the limits in each type, and says how to get a legible part', async () => {
  const { agent } = await open('/tall');
  for (const type of ['png', 'jpeg', 'webp']) {
    const { images, text: said } = await agent.try('take_screenshot', { fullPage: true, type });
    expect(said).toMatch(/20000 CSS pixels.*shrunk.*legible part/);
    expect(images).toMatchObject([{ mimeType: `image/${type}` }]);
    expect(images[0].data.length).toSatisfy((length) => length > 10_000 && length < 5_000_000);
    if (type === 'png')
      expect(Buffer.from(images[0].data, 'base64').readUInt32BE(20)).toSatisfy(
        (height) => height > 7900 && height <= 8000,
      );
  }
});

test('a response body is there, or the result says why not', async () => {
  const { agent } = await open('/bodies');
  await agent.call('wait_for', { text: 'Loaded' });
  const bodyOf = async (path, more) => {
    const list = await agent.call('network_requests', { filter: path, static: true });
    const index = Number(/^(\d+)\. /m.exec(list)[1]);
    return agent.try('network_request', { index, part: 'response-body', ...more });
  };
  expect((await bodyOf('/empty')).text).toContain('empty body');
  expect((await bodyOf('/moved')).text).toContain('is a redirect');
  expect((await bodyOf('/large', { filename: 'large' })).text).toMatch(/has not kept this body.*\n.*Download it/);
  const [saved] = (await bodyOf('/invoice.pdf', { filename: 'a.pdf' }))._meta['browser-bridge/files'];
  expect(readFileSync(saved.path).equals(sample('invoice.pdf'))).toBe(true);
  await agent.try('navigate', { url: desk.site.url('/invoice.pdf') });
  expect((await bodyOf('/invoice.pdf', { filename: 'a.pdf' })).text).toContain('has not kept this body');
});

test('an upload outlasts a dropped link, and an action that one cuts may have been done', async () => {
  const { agent, page } = await open('/upload');
  const path = supervisor.home.write('report.bin', randomBytes(100_000));
  await agent.call('click', { target: refOf(page, 'File') });
  supervisor.network.cut();
  await until('the caller to notice', () => agent.received().includes('Reconnecting'));
  await agent.call('file_upload', { paths: [path] });
  await expect.poll(() => records).toEqual(['got 100000']);

  const click = agent.try('click', { target: 'text=Order' });
  await until('the order', () => records.includes('ordered'));
  supervisor.network.cut();
  expect(await click).toMatchObject({
    text: expect.stringMatching(/link_lost.*\nMay have been done/s),
    _meta: { 'browser-bridge/ending': 'maybe_done' },
  });
});
