import { spawn } from 'node:child_process';
import { appendFileSync, existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { activityFolder, fileNameFor, openActivityLog } from '../../lib/activity/log.ts';
import { loadSettings } from '../../lib/config/settings.ts';
import { addGrant } from '../../lib/grants/changes.ts';
import { listSessions, writeRecord } from '../../lib/sessions/records.ts';
import { BRIDGE, makeHome } from '../support/home.js';
import { endProcess } from '../support/wait.js';

const CALL = { event: 'call', session: 's1', grant: 'ci' };

let home;
let settings;
let log;
beforeEach(() => {
  home = makeHome();
  settings = loadSettings(home.env);
  log = openActivityLog(settings);
});
afterEach(() => home.remove());

const today = () => join(activityFolder(settings), fileNameFor(new Date().toISOString()));
async function tools(...flags) {
  const { stdout } = await home.bridge(['activity', '--json', ...flags]);
  return stdout
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line).tool);
}
function recordDaysAgo(days, tool) {
  const time = new Date(Date.now() - days * 86_400_000).toISOString();
  const name = `.local/state/browser-bridge/activity/${fileNameFor(time)}`;
  return home.write(name, `${JSON.stringify({ format: 1, time, ...CALL, tool })}\n`);
}

test('an entry is private and masked, and keeps only the origin of a URL', () => {
  log.record({ ...CALL, site: 'https://a.test/search?q=typed', detail: 'failed at /cb?token=abc' });
  expect(JSON.parse(readFileSync(today(), 'utf8'))).toEqual({
    format: 1,
    time: expect.any(String),
    ...CALL,
    site: 'https://a.test',
    detail: 'failed at /cb?token=[masked]',
  });
  expect(statSync(today()).mode & 0o777).toBe(0o600);
});

test.each([
  ['about:blank#what-a-page-wrote', 'about:blank'],
  ['data:text/html,typed', 'data:'],
  ['typed words', undefined],
])('of the address %j, which has no host, an entry keeps %s', (site, kept) => {
  log.record({ ...CALL, site });
  expect(JSON.parse(readFileSync(today(), 'utf8')).site).toBe(kept);
});

test('a refusal is logged without the argument that it quotes', async () => {
  await addGrant(settings, 'ci', { profiles: null, allow: ['do'] });
  const env = { SSH_ORIGINAL_COMMAND: `browser-bridge do ask-user 'my "private" words'` };
  expect(await home.bridge(['serve', 'ci'], { env })).toMatchObject({
    status: 77,
    stderr: expect.stringContaining('private'),
  });
  expect(readFileSync(today(), 'utf8')).toContain('is not a JSON object');
  expect(readFileSync(today(), 'utf8')).not.toContain('private');
});

test('an mcp that cannot start is logged', async () => {
  expect((await home.bridge(['mcp', 'Default', '--grant', 'gone'])).status).toBe(77);
  const entry = { event: 'start_failed', tool: 'mcp', grant: 'gone', code: 'revoked' };
  expect(JSON.parse(readFileSync(today(), 'utf8'))).toMatchObject(entry);
});

test('a grant sees neither the entries nor the sessions of a revoked one of the same name', async () => {
  const earlier = new Date(Date.now() - 1000).toISOString();
  recordDaysAgo(1, 'earlier');
  writeRecord(settings, {
    format: 1,
    id: 'old',
    pid: process.pid,
    command: 'mcp',
    grant: 'ci',
    caller: '192.0.2.7',
    profile: 'Default',
    space: null,
    state: 'stopped',
    reason: null,
    startedAt: earlier,
    endsAt: null,
    lastAction: null,
  });
  await addGrant(settings, 'ci', { profiles: null });
  const asCaller = (line) => home.bridge(['serve', 'ci'], { env: { SSH_ORIGINAL_COMMAND: `browser-bridge ${line}` } });
  const [entries, sessions] = await Promise.all([asCaller('activity'), asCaller('sessions list --json')]);
  expect(entries.stdout).toContain('activity');
  expect(entries.stdout).not.toContain('earlier');
  expect(JSON.parse(sessions.stdout)).toEqual({ sessions: [] });
  expect(await tools()).toContain('earlier');
  expect(listSessions(settings)).toHaveLength(1);
});

test('a line that a kill cut short costs no other entry', async () => {
  log.record({ ...CALL, tool: 'before' });
  const whole = readFileSync(today(), 'utf8');
  appendFileSync(today(), whole.slice(0, 30) + whole.replace('before', 'glued') + whole.slice(0, 30));
  log.record({ ...CALL, tool: 'after' });
  expect(await tools()).toEqual(['before', 'glued', 'after']);
});

test('processes that write at the same moment lose nothing', async () => {
  await addGrant(settings, 'ci', { profiles: null });
  const env = { SSH_ORIGINAL_COMMAND: 'browser-bridge files list' };
  let ours = 0;
  const writing = setInterval(() => log.record({ ...CALL, tool: `ours ${ours++}` }), 1);
  await Promise.all([1, 2, 3, 4].map(() => home.bridge(['serve', 'ci'], { env })));
  clearInterval(writing);
  expect(await tools()).toHaveLength(ours + 4);
});

test('entries are kept for seven days, or for as long as the setting says', async () => {
  const [old, recent] = [recordDaysAgo(9, 'old'), recordDaysAgo(6, 'recent')];
  expect(await tools()).toEqual(['recent']);
  openActivityLog(loadSettings({ ...home.env, BRIDGE_ACTIVITY_DAYS: '30' })).record(CALL);
  expect(existsSync(old)).toBe(true);
  log.record(CALL);
  expect([old, recent].map(existsSync)).toEqual([false, true]);
});

test('--grant and --since choose entries', async () => {
  recordDaysAgo(2, 'earlier');
  log.record({ ...CALL, tool: 'ours' });
  log.record({ ...CALL, grant: null, tool: 'owners' });
  expect(await tools('--grant', 'ci')).toEqual(['earlier', 'ours']);
  expect(await tools('--since', '1h')).toEqual(['ours', 'owners']);
  expect((await home.bridge(['activity', '--since', 'lately'])).status).toBe(64);
});

test('control characters are shown as escapes, in both formats', async () => {
  const tool = 'a\u001b[2J\n\u009b\u202eb';
  log.record({ ...CALL, tool });
  expect((await home.bridge(['activity'])).stdout).toMatch(/ci {2}s1 {2}call {2}a\\u001b\[2J\\u000a\\u009b\\u202eb\n$/);
  expect((await home.bridge(['activity', '--json'])).stdout).toMatch(/^[ -~]+\n$/);
  expect(await tools()).toEqual([tool]);
});

test('--follow shows each new entry once, and ends cleanly', async () => {
  const following = spawn(BRIDGE, ['activity', '--follow'], { env: home.env });
  let output = '';
  following.stdout.on('data', (chunk) => {
    output += chunk;
  });
  for (const tool of ['first', 'second']) {
    log.record({ ...CALL, tool });
    await expect.poll(() => output).toContain(tool);
  }
  await endProcess(following, 'SIGINT');
  expect([output.match(/\w+$/gm), following.exitCode]).toEqual([['first', 'second'], 0]);
});

test('a log that cannot be written says so once, and throws nothing', () => {
  home.write('.local/state/browser-bridge/activity', 'a file in the way');
  const stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  log.record(CALL);
  log.record(CALL);
  expect(stderr.mock.calls).toEqual([[expect.stringContaining('the activity log is not written')]]);
  stderr.mockRestore();
});
