import { afterAll, expect, test } from 'vitest';
import { makeHome } from '../support/home.js';
import { startTwoMachines } from '../support/two-machines.js';

const mac = makeHome();
const { caller, stop } = await startTwoMachines(mac, '*');
afterAll(stop);

// A file area that nothing has been stored in has no folder yet, and listing it passes over that.
test('--verbose shows a failure that was passed over, and changes nothing else', async () => {
  const [quiet, verbose] = [await mac.bridge(['files', 'list']), await mac.bridge(['--verbose', 'files', 'list'])];
  expect(quiet).toMatchObject({ status: 0, stderr: '' });
  expect(verbose).toMatchObject({ status: 0, stdout: quiet.stdout });
  expect(verbose.stderr).toMatch(/^browser-bridge: swallowed: ENOENT/);
});

test.each(['mac', 'restricted'])(
  '--verbose shows what was passed over on %s, wherever the flag stands',
  async (host) => {
    const [quiet, ...verbose] = await Promise.all([
      caller.bridge(['--host', host, 'files', 'list']),
      caller.bridge(['--verbose', '--host', host, 'files', 'list']),
      caller.bridge(['--host', host, 'files', 'list', '--verbose']),
    ]);
    expect(quiet).toMatchObject({ status: 0, stderr: '' });
    for (const { stdout, stderr } of verbose) {
      expect(stdout).toBe(quiet.stdout);
      expect(stderr).toContain(`browser-bridge: swallowed: on ${host}: ENOENT`);
    }
  },
);

test("--verbose adds the other machine's stack trace to its error, and keeps the exit status", async () => {
  const { status, stderr } = await caller.bridge(['--host', 'restricted', '--verbose', 'files', 'get', 'missing']);
  expect(status).toBe(64);
  expect(stderr).toMatch(/browser-bridge: not_found: [\s\S]*\n +at .*pathOf/);
});
