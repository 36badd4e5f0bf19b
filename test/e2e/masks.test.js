import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connectAgent } from '../support/agent.js';
import { useDesk } from '../support/desk.js';
import { ROOT } from '../support/home.js';

const SECRET = 'first-Pa55';
const FIELD = `<input aria-label="Passphrase" value="${SECRET}">`;
const PDF = `%PDF-1.1
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj 2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]>>endobj trailer<</Root 1 0 R>>`;
const withHeader = (name, value, body) => (_, response) => void response.setHeader(name, value).end(body);

const desk = useDesk({
  routes: {
    '/field': `${FIELD}<script>console.log('${SECRET}')</script>`,
    '/link': '<a href="/field">Go on</a>',
    '/outranked': `<div><template shadowrootmode="open">
      <style>::slotted(*) { -webkit-text-security: none !important }</style><slot></slot></template>${FIELD}</div>`,
    '/strict': withHeader('content-security-policy', "default-src 'none'; require-trusted-types-for 'script'", FIELD),
    '/sandboxed': withHeader('content-security-policy', 'sandbox', FIELD),
    '/denied': withHeader('x-frame-options', 'deny', FIELD),
    '/pdf': withHeader('content-type', 'application/pdf', PDF),
    '/slow': (_, response) => void response.write(`${FIELD}<p>Still loading${' '.repeat(2000)}`),
    '/frames': () => `<div id="injectedScript"></div><div id="secretFields"></div>
      <iframe sandbox src="/strict"></iframe><iframe sandbox src="http://127.0.0.1:${desk.site.port}/strict"></iframe>
      <iframe src="/denied"></iframe><iframe src="${desk.site.url('/', 'hidden')}"></iframe><iframe></iframe>
      <script>onload = () => setTimeout(() => (document.body.appendChild(document.createElement('iframe')).src = '/slow'))</script>`,
  },
});

/** An agent of a copy of the bridge in which one file has been altered. */
async function agentOfAltered(file, ...replacements) {
  const root = mkdtempSync(join(desk.home.path, 'altered-'));
  // With their times, the compiled code still fits every file but the altered one. A draft of such code may vanish.
  const filter = (file) => !/\.v8\.\d+$/.test(file);
  const copy = (path) =>
    cpSync(join(ROOT, path), join(root, path), { recursive: true, preserveTimestamps: true, filter });
  for (const path of ['package.json', 'bin', 'scripts', 'dist']) copy(path);
  mkdirSync(join(root, 'node_modules'));
  if (file.startsWith('node_modules')) copy('node_modules/playwright-core');
  for (const name of readdirSync(join(ROOT, 'node_modules')).map((each) => join('node_modules', each))) {
    if (!existsSync(join(root, name))) symlinkSync(join(ROOT, name), join(root, name));
  }
  let source = readFileSync(join(root, file), 'utf8');
  for (const [before, after] of replacements) {
    expect(source.includes(before), before).toBe(true);
    source = source.replaceAll(before, after);
  }
  writeFileSync(join(root, file), source);
  const server = { command: join(root, 'bin/browser-bridge'), args: ['mcp', 'Default'], env: desk.home.env };
  return desk.keep(await connectAgent(server));
}

const BUNDLE = 'node_modules/playwright-core/lib/coreBundle.js';
const LOOKS = [
  ['snapshot'],
  ['find', { text: 'Passphrase' }],
  ['read'],
  ['take_screenshot'],
  ['console_messages', { filename: 'log' }],
];

async function expectAllRefused(agent, code) {
  for (const [tool, args] of LOOKS) {
    expect(await agent.try(tool, args)).toMatchObject({
      isError: true,
      images: [],
      text: expect.stringContaining(code),
    });
  }
  expect(agent.received()).not.toContain(SECRET);
}

test('a Playwright that gives its isolated world another name is masked all the same', async () => {
  const agent = await agentOfAltered(BUNDLE, ['__playwright_utility_world_', '__another_world_']);
  expect(await agent.call('navigate', { url: desk.site.url('/strict') })).toContain('[masked]');
  for (const [tool, args] of LOOKS) await agent.call(tool, args);
  expect(agent.received()).not.toContain(SECRET);
});

test.each([
  ['has renamed its console handler', ['_handleConsoleMessage', '_onConsoleMessage']],
  ["takes snapshots in the page's own world", ['target.mainWorld ? "main" : info.world', '"main"']],
])('a Playwright that %s shows nothing of a page', async (_how, replacement) => {
  const agent = await agentOfAltered(BUNDLE, replacement);
  expect((await agent.try('navigate', { url: desk.site.url('/field') })).text).toMatch(
    /version_mismatch.*\n.*install\.sh/,
  );
  await expectAllRefused(agent, 'version_mismatch');
});

test('where the masks are put in and do not take hold, the page is not shown, and the way there is reported as done', async () => {
  const patch = 'maskValue(HTMLInputElement.prototype,';
  const agent = await agentOfAltered('dist/page-scripts/secret-fields.page.js', [
    patch,
    `if (location.pathname !== '/field') ${patch}`,
  ]);
  await agent.call('navigate', { url: desk.site.url('/link') });
  expect(await agent.call('click', { target: 'a' })).toMatch(/Page URL: .*\/field[\s\S]*could not be masked/);
  await expectAllRefused(agent, 'not_permitted');
  expect(await agent.call('navigate', { url: desk.site.url('/strict') })).toContain('[masked]');
});

test('a field whose cover the page outranks is in no picture, and still in a masked snapshot', async () => {
  const agent = await desk.agent();
  expect(await agent.call('navigate', { url: desk.site.url('/outranked') })).toContain('[masked]');
  expect(await agent.try('take_screenshot')).toMatchObject({
    images: [],
    text: expect.stringMatching(/not_permitted: .* could not be covered/),
  });
});

test('strict, sandboxed, blocked and loading documents, an error page and a PDF are all still shown', async () => {
  const agent = await desk.agent();
  const expectPicture = async () => expect((await agent.try('take_screenshot')).images).toHaveLength(1);
  for (const [path, fields] of [
    ['/strict', 1],
    ['/sandboxed', 1],
    ['/frames', 3],
  ]) {
    await agent.call('navigate', { url: desk.site.url(path) });
    await expect.poll(async () => (await agent.call('snapshot')).match(/\[masked\]/g)).toHaveLength(fields);
    await agent.call('read');
    await expectPicture();
  }
  await agent.try('navigate', { url: 'http://nowhere.invalid/' });
  await agent.call('snapshot');
  await expectPicture();

  await agent.call('navigate', { url: desk.site.url('/pdf') });
  await expect
    .poll(async () => (await desk.person.targets()).some(({ url }) => url.includes('mhjfbmdgcfjbbpaeojofohoefgiehjai')))
    .toBe(true);
  expect((await agent.try('read')).text).toContain('The PDF has no text');
  await expectPicture();
  expect(agent.received()).not.toContain(SECRET);
});
