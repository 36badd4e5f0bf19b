import { spawn } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import {
  createReadStream,
  createWriteStream,
  existsSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { pathToFileURL } from 'node:url';
import { ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { refOf } from '../../support/agent.js';
import { BRIDGE, makeHome } from '../../support/home.js';
import { procFile } from '../../support/processes.js';
import { useSupervisedDesk } from '../../support/supervised-desk.js';
import { endProcess, until } from '../../support/wait.js';

const server = makeHome();
const elsewhere = makeHome();
const stored = join(server.path, 'stored');

const { desk, supervisor } = useSupervisedDesk({
  routes: {
    '/form': `<input type="file" aria-label="File" onchange="send(this.files[0])"><p></p><a href="/download">Fetch</a>
      <script>const send = async (file) => {
        await fetch('/store', { method: 'POST', body: file });
        document.querySelector('p').textContent = 'Stored ' + file.name;
      }</script>`,
    '/store': (request) => pipeline(request, createWriteStream(stored)).then(() => 'stored'),
    '/download': (_request, response) => {
      response.setHeader('content-type', 'application/octet-stream');
      response.setHeader('content-disposition', 'attachment; filename="back.bin"');
      createReadStream(stored).pipe(response);
    },
  },
});

afterAll(() => {
  server.remove();
  elsewhere.remove();
});

const hashOf = (file) => createHash('sha256').update(readFileSync(file)).digest('hex');

async function openChooser(agent) {
  const page = await agent.call('navigate', { url: desk.site.url('/form') });
  await agent.call('click', { target: refOf(page, 'File') });
  return page;
}

const megabytes = (pid, field) => Number(procFile(pid, 'status').split(`${field}:`)[1]?.match(/\d+/) ?? 0) * 1.024e-3;

/** The memory of a `files put` that has started and has been sent nothing. */
async function idleTransferMegabytes() {
  const idle = spawn(BRIDGE, ['files', 'put', 'idle'], { env: desk.home.env });
  onTestFinished(() => endProcess(idle));
  const drafts = join(desk.home.path, '.local/share/browser-bridge/files/_default/.drafts');
  await until('its draft', () => existsSync(drafts) && readdirSync(drafts).length);
  return megabytes(idle.pid, 'VmRSS');
}

test('100 MiB go up into a form and come back as a download, in under 64 MB of extra memory on either side', async () => {
  const file = supervisor.home.write('big.bin', randomBytes(100 * 1024 * 1024));
  const agent = await supervisor.agent(['--output-dir', 'big']);
  const page = await openChooser(agent);

  const [gateway] = supervisor.remotePids();
  const idle = await idleTransferMegabytes();
  const resting = new Map([agent.pid, gateway].map((pid) => [pid, megabytes(pid, 'VmRSS')]));
  // This resets the kernel's record of each one's peak.
  for (const pid of resting.keys()) writeFileSync(`/proc/${pid}/clear_refs`, '5');
  const extra = (pid) => Math.max(0, megabytes(pid, 'VmHWM') - (resting.get(pid) ?? idle));
  const remoteExtras = [];
  const sampling = setInterval(
    () => remoteExtras.push(supervisor.remotePids().reduce((sum, pid) => sum + extra(pid), 0)),
    100,
  );
  onTestFinished(() => clearInterval(sampling));

  await agent.call('file_upload', { paths: [file] });
  await agent.call('wait_for', { text: 'Stored big.bin' });
  const arrived = join(supervisor.home.path, 'big/back.bin');
  await agent.call('click', { target: refOf(page, 'Fetch') });
  await expect.poll(async () => (await agent.call('snapshot')) && agent.received()).toContain(`[Download](${arrived})`);
  expect(hashOf(arrived)).toBe(hashOf(file));
  expect(extra(agent.pid)).toBeLessThan(64);
  expect(Math.max(extra(gateway), ...remoteExtras)).toBeLessThan(64);
});

test('a saved screenshot arrives in the output folder, whatever its name, and overwrites nothing', async () => {
  const mine = supervisor.home.write('out/shot.png', 'mine');
  const outside = join(elsewhere.path, 'target');
  symlinkSync(outside, join(supervisor.home.path, 'out/shot-2.png'));
  const agent = await supervisor.agent(['--output-dir=out']);
  await agent.call('navigate', { url: desk.site.url('/form') });

  const { text, _meta } = await agent.try('take_screenshot', { filename: '../../shot.png' });
  const path = join(supervisor.home.path, 'out/shot-3.png');
  expect(text).toContain(`](${path})`);
  expect(_meta['browser-bridge/files']).toEqual([{ name: 'shot.png', size: readFileSync(path).length, path }]);
  expect(readFileSync(path).toString('latin1', 1, 4)).toBe('PNG');
  expect([readFileSync(mine, 'utf8'), existsSync(outside)]).toEqual(['mine', false]);
  expect(readdirSync(join(supervisor.home.path, 'out'))).toHaveLength(3);

  await openChooser(agent);
  await agent.call('file_upload', { paths: ['~/out/shot-3.png'] });
  await agent.call('wait_for', { text: 'Stored shot.png' });
  expect(hashOf(stored)).toBe(hashOf(path));
});

test.each([
  ['the first SDK', { generation: 1 }],
  ['MCP 2026-07-28', { clientOptions: { versionNegotiation: { mode: { pin: '2026-07-28' } } } }],
])('a client of %s uploads from its roots, and from nowhere else', async (_, options) => {
  const inRoot = elsewhere.write('root/receipt.txt', 'a receipt');
  const secret = elsewhere.write('root-beside/secret.txt', 'a secret');
  const link = join(supervisor.home.path, `link-${options.generation}`);
  symlinkSync(secret, link);
  const roots = [{ uri: pathToFileURL(join(elsewhere.path, 'root')).href }];
  const agent = await supervisor.agent([], {
    ...options,
    clientOptions: { ...options.clientOptions, capabilities: { roots: {} } },
    prepare: (client) =>
      client.setRequestHandler(options.generation ? ListRootsRequestSchema : 'roots/list', () => ({ roots })),
  });
  await openChooser(agent);

  for (const path of [secret, link, '.ssh/config']) {
    expect((await agent.try('file_upload', { paths: [path] })).text).toContain('not_permitted');
  }
  expect((await agent.try('file_upload', { paths: ['no/such.txt'] })).text).toContain('not_found');
  await agent.call('file_upload', { paths: [inRoot] });
  await agent.call('wait_for', { text: 'Stored receipt.txt' });
  expect(readFileSync(stored, 'utf8')).toBe('a receipt');

  await desk.closeAgents();
  expect((await desk.home.bridge(['files', 'list', '--grant', 'supervisor'])).stdout).not.toContain('receipt');
});
