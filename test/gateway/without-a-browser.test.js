import { createRequire } from 'node:module';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { EXTENSION_ID } from '../../lib/protocol/extension.ts';
import { startAgent } from '../support/agent.js';
import { makeHome } from '../support/home.js';

const require = createRequire(import.meta.url);
const home = makeHome({ BRIDGE_BROWSER: 'chromium', BRIDGE_EXTENSION_DIR: '~/built' });
let agent;

beforeAll(async () => {
  await home.bridge(['extension', 'build']);
  const info_cache = { Default: { name: 'Ready' }, 'Profile 1': { name: 'Bare' } };
  const settings = { [EXTENSION_ID]: { location: 4, path: `${home.path}/built` } };
  home.write('.config/chromium/Local State', JSON.stringify({ profile: { info_cache } }));
  home.write('.config/chromium/Default/Preferences', JSON.stringify({ extensions: { settings } }));
  home.write('.config/chromium/Profile 1/Preferences', '{}');
});
afterEach(() => agent?.close());
afterAll(() => home.remove());

test("the tools are Playwright MCP's, with its arguments, but for the one that runs code on this machine", async () => {
  const [ours, theirs] = InMemoryTransport.createLinkedPair();
  await (await require('@playwright/mcp').createConnection({})).connect(theirs);
  const plain = new Client({ name: 'test', version: '1.0.0' });
  await plain.connect(ours);
  agent = await startAgent(home, ['mcp', 'Default']);
  const argumentsOf = async (client) =>
    Object.fromEntries(
      (await client.listTools()).tools.map((tool) => [tool.name, Object.keys(tool.inputSchema.properties)]),
    );

  const { browser_run_code_unsafe, ...expected } = await argumentsOf(plain);
  const listed = await argumentsOf(agent.client);
  expect(browser_run_code_unsafe).toBeDefined();
  for (const [tool, names] of Object.entries({ ...expected, browser_tabs: ['action', 'index', 'url'] })) {
    expect(listed[tool]).toEqual(expect.arrayContaining(names));
  }
  expect(listed).not.toHaveProperty('browser_run_code_unsafe');
  expect((await agent.try('run_code_unsafe', { code: '1' })).text).toContain('not_found');
});

test('the bridge runs the very playwright-core that Playwright MCP pins', () => {
  const pinned = require('@playwright/mcp/package.json');
  expect(pinned.version).toBe('0.0.86');
  expect(require('playwright-core/package.json').version).toBe(pinned.dependencies['playwright-core']);
});

test.each([
  ['the first generation', { generation: 1 }],
  ['the second', {}],
  ['the second, probing for the newest protocol', { clientOptions: { versionNegotiation: { mode: 'auto' } } }],
])('a client of %s hears that the browser is not running, and what to do', async (_which, options) => {
  agent = await startAgent(home, ['mcp', 'Default'], options);
  expect(await agent.toolNames()).toContain('browser_click');
  expect(await agent.try('snapshot')).toMatchObject({
    isError: true,
    text: expect.stringMatching(/^### Error\nbrowser_not_running: .+\n.+/),
  });
});

test('--caps adds tools, and a tool behind another capability names its flag', async () => {
  agent = await startAgent(home, ['mcp', 'Default', '-', '--caps', 'vision,pdf', '--timeout-action=100']);
  expect(await agent.toolNames()).toEqual(expect.arrayContaining(['browser_mouse_click_xy', 'browser_pdf_save']));
  expect((await agent.try('cookie_list')).text).toContain('--caps storage');
});

test.each([
  ['http://', 'bad_url'],
  ['https://login.tailscale.com/admin', 'blocked_origin'],
  ['login.tailscale.com.', 'blocked_origin'],
  ['file:///etc/hostname', 'blocked_origin'],
  ['chrome://settings', 'blocked_origin'],
  [' java\nscript:alert(1)', 'bad_url'],
  ['javascript:alert(1)', 'not_permitted'],
])('navigating to %j is refused as %s before the browser is asked', async (url, code) => {
  agent = await startAgent(home, ['mcp', 'Default']);
  expect((await agent.try('navigate', { url })).text).toContain(`### Error\n${code}:`);
});

test.each([
  [['mcp', 'Nobody'], 65, 'unknown_profile'],
  [['mcp', 'Default', 'Nowhere'], 65, 'unknown_space'],
  [['mcp', 'Profile 1'], 65, 'extension_not_ready'],
  [['init-token', 'Profile 1'], 65, 'extension_not_ready'],
  [['init-token', 'Default'], 69, 'browser_not_running'],
  [['mcp', 'Default', '--init-script', 'a.js'], 64, '--init-script'],
  [['mcp', 'Default', '--no-sandbox'], 64, '--no-sandbox'],
  [['mcp', 'Default', '--caps', 'telepathy'], 64, 'telepathy'],
  [['mcp', 'Default', '--tabs', 'some'], 64, '--tabs'],
  [['mcp', 'Default', '--timeout-action', 'soon'], 64, '--timeout-action'],
  [['mcp', 'Default', '--blocked-origins', 'http://'], 64, 'bad_url'],
  [['mcp', 'Profile', '1', 'extra'], 64, 'too many'],
])('%j exits %i, names the cause and prints no stack', async (args, status, cause) => {
  const result = await home.bridge(args);
  expect(result).toMatchObject({ status, stdout: '', stderr: expect.stringContaining(cause) });
  expect(result.stderr).not.toMatch(/^\s+at /m);
});

test('a malformed or oversized line is answered, and the next one is served', async () => {
  const params = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'test', version: '1' } };
  const lines = [
    '{"jsonrpc":',
    '{"id":7,"greeting":"hello"}',
    JSON.stringify({ jsonrpc: '2.0', method: 'ping', params: { padding: 'x'.repeat(11 * 2 ** 20) }, id: 8 }),
    '',
    `${JSON.stringify({ jsonrpc: '2.0', id: 9, method: 'initialize', params })}\r`,
  ];
  const { status, stdout } = await home.bridge(['mcp', 'Default'], { input: lines.join('\n') });
  expect(status).toBe(0);
  expect(stdout.trim().split('\n').map(JSON.parse)).toMatchObject([
    { id: null, error: { code: -32700 } },
    { id: 7, error: { code: -32600 } },
    { id: 8, error: { message: expect.stringContaining('10 MiB') } },
    { id: 9, result: { serverInfo: { name: 'browser-bridge' } } },
  ]);
});
