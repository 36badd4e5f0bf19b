import { execFileSync, spawn } from 'node:child_process';
import { copyFileSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { VERSION } from '../../lib/system/package.ts';
import { installBridge, makeCaller } from '../support/caller.js';
import { makeHome, ROOT, run } from '../support/home.js';
import { freePort, startSshd } from '../support/sshd.js';
import { endProcess, until } from '../support/wait.js';

let mac, sshd, caller;

beforeAll(async () => {
  mac = makeHome();
  sshd = await startSshd(mac, { env: { PATH: `${mac.path}/bin:/usr/bin:/bin` } });
  installBridge(mac, 'bin');
  caller = makeCaller(sshd);
});

afterAll(async () => {
  await sshd.stop();
  mac.remove();
  caller.remove();
});

const version = (flags, options) => caller.bridge([...flags, '--version'], options);
const works = { status: 0, stdout: `${VERSION}\n`, stderr: '' };
const publicKey = (file) => readFileSync(`${file}.pub`, 'utf8').split(' ').slice(0, 2).join(' ');
const fingerprint = (file) => execFileSync('ssh-keygen', ['-lf', file]).toString().split(' ')[1];

describe('the route', () => {
  test('flags alone reach a host, even with no OpenSSH on the caller', async () => {
    const flags = ['--host', `${sshd.user}@127.0.0.1`, `--port=${sshd.port}`, '--identity', sshd.key];
    const args = [join(ROOT, 'dist/cli.cjs'), ...flags, '--known-hosts', sshd.knownHosts, '--version'];
    expect(await run(process.execPath, args, { env: { ...caller.env, PATH: caller.env.TMPDIR } })).toMatchObject(works);
  });

  test('an alias in the SSH config gives the name, port, user and key', async () => {
    expect(await version(['--host', 'mac'])).toMatchObject(works);
  });

  test('variables and tokens in the path of a key are filled in', async () => {
    copyFileSync(sshd.key, join(caller.path, `key-${process.getuid()}`));
    caller.addHost('by-variable', { IdentityFile: `\${HOME}/key-%i` });
    expect(await version(['--host', 'by-variable'])).toMatchObject(works);
  });

  test.each([
    ['ProxyCommand', 'ssh -W %h:%p mac'],
    ['ProxyJump', 'mac,mac'],
  ])('%s is used', async (key, value) => {
    caller.addHost('behind', { [key]: value });
    expect(await version(['--host', 'behind'])).toMatchObject(works);

    caller.addHost('closed', { Port: await freePort() });
    caller.addHost('behind', { [key]: value.replace(/mac$/, 'closed') });
    const { status, stderr } = await version(['--host', 'behind']);
    expect([status, stderr]).toEqual([69, expect.stringMatching(/host_unreachable: .*Connection refused/)]);
  });

  test('a host that never answers is given up at ConnectTimeout', async () => {
    const port = await freePort();
    const mute = createServer((socket) => socket.on('error', () => socket.destroy())).listen(port, '127.0.0.1');
    onTestFinished(() => mute.close());
    caller.addHost('mute', { Port: port, ConnectTimeout: 1 });
    const { status, stderr } = await version(['--host', 'mute']);
    expect([status, stderr]).toEqual([69, expect.stringContaining('no answer within 1 s')]);
  });

  test.each([
    [['--host', '-oProxyCommand=x'], '--host needs a value'],
    [['--host', 'mac;id'], 'is not a host'],
    [['--host', 'mac:22'], 'a port with --port'],
    [['--host', 'mac', '--port', '2x'], 'from 1 to 65535'],
    [['--host', 'mac,other'], 'takes one host'],
  ])('%j is refused as bad usage', async (flags, message) => {
    expect(await version(flags)).toMatchObject({ status: 64, stderr: expect.stringContaining(message) });
  });
});

describe('host keys', () => {
  const name = () => `[127.0.0.1]:${sshd.port}`;
  const withKnownHosts = (text) => version(['--host', 'mac', '--known-hosts', caller.write('known hosts', text)]);

  test('an unknown key is refused with its fingerprint, and the line in the remedy makes it known', async () => {
    const { status, stderr } = await withKnownHosts('');
    expect(status).toBe(77);
    expect(stderr).toContain(
      `host_key_refused: The host key of mac is unknown: ssh-ed25519 ${fingerprint(sshd.hostKey)}`,
    );
    expect(await withKnownHosts(stderr.split('known hosts: ')[1])).toMatchObject(works);
  });

  test('a changed key is refused, whatever StrictHostKeyChecking says', async () => {
    const file = caller.write('changed', `# mine\n${name()} ${publicKey(sshd.makeKey('former'))}\n`);
    caller.addHost('lax', { UserKnownHostsFile: file, StrictHostKeyChecking: 'no' });
    const { status, stderr } = await version(['--host', 'lax']);
    expect(status).toBe(77);
    expect(stderr).toContain(
      `has changed: it is now ssh-ed25519 ${fingerprint(sshd.hostKey)}, unlike line 2 of ${file}`,
    );
    expect(stderr).toContain(`ssh-keygen -R '${name()}' -f ${file}`);
  });

  test('a hashed entry is found, in a file saved with a byte order mark and CRLF too', async () => {
    const file = caller.write('hashed', `${name()} ${publicKey(sshd.hostKey)}\n`);
    execFileSync('ssh-keygen', ['-H', '-f', file], { stdio: 'ignore' });
    const hashed = readFileSync(file, 'utf8');
    expect(hashed).toMatch(/^\|1\|/);
    expect(await withKnownHosts(`\ufeff${hashed.replace('\n', '\r\n')}`)).toMatchObject(works);
  });

  test('wildcards, negation and revocation count', async () => {
    const key = publicKey(sshd.hostKey);
    expect(await withKnownHosts(`other,[127.0.0.?]:* ${key}`)).toMatchObject(works);
    expect((await withKnownHosts(`[127.*,!${name()} ${key}`)).stderr).toContain('is unknown');
    expect((await withKnownHosts(`${name()} ${key}\n@revoked * ${key}`)).stderr).toContain('is revoked by line 2');
  });
});

describe('keys', () => {
  test('a wrong key is named, and not made up for by the right one in the config', async () => {
    const stranger = sshd.makeKey('stranger');
    const { status, stderr } = await version(['--host', 'mac', '--identity', stranger]);
    expect([status, stderr]).toEqual([77, expect.stringMatching(`key_refused: .*Tried: ${stranger}\\.`)]);
  });

  test('a key with a passphrase works through the agent, which offers no other key than the one named', async () => {
    const locked = join(caller.path, 'locked');
    copyFileSync(sshd.key, locked);
    copyFileSync(`${sshd.key}.pub`, `${locked}.pub`);
    execFileSync('ssh-keygen', ['-q', '-p', '-a', '1', '-N', 'a passphrase', '-f', locked]);
    const env = { SSH_AUTH_SOCK: join(caller.path, 'agent') };
    expect((await version(['--host', 'mac', '--identity', locked])).stderr).toContain('load it with ssh-add');
    expect(await version(['--host', 'mac'], { env })).toMatchObject(works);

    const agent = spawn('ssh-agent', ['-D', '-a', env.SSH_AUTH_SOCK], { stdio: 'ignore' });
    onTestFinished(() => endProcess(agent));
    await until('the agent', () => existsSync(env.SSH_AUTH_SOCK));
    execFileSync('ssh-add', ['-q', sshd.key], { env: { ...caller.env, ...env } });
    expect(await version(['--host', 'mac', '--identity', locked], { env })).toMatchObject(works);

    caller.addHost('keyless', { IdentityFile: 'none', IdentityAgent: env.SSH_AUTH_SOCK });
    expect(await version(['--host', 'keyless'])).toMatchObject(works);
    const other = sshd.makeKey('other');
    rmSync(other);
    expect((await version(['--host', 'keyless', '--identity', `${other}.pub`])).status).toBe(77);
  });
});
