import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { makeHome, SAMPLES } from '../support/home.js';

test('a new grant can read, and one that release 0.1.0 stored cannot until it is allowed to', async () => {
  const home = makeHome();
  onTestFinished(() => home.remove());
  home.write('.config/browser-bridge/grants/clerk.json', readFileSync(join(SAMPLES, 'grants/0.1.0.json')), 0o600);
  const permissionsAfter = async (verb, name, ...flags) => {
    expect(await home.bridge(['grant', verb, name, ...flags])).toMatchObject({ status: 0 });
    const { grants } = JSON.parse((await home.bridge(['grant', 'list', '--json'])).stdout);
    return Object.fromEntries(grants.map((grant) => [grant.name, grant.permissions]));
  };

  expect(await permissionsAfter('add', 'new', '--profile', '*')).toEqual({
    clerk: ['screenshots', 'files', 'network'],
    new: ['screenshots', 'files', 'console', 'network', 'read'],
  });
  const changed = await permissionsAfter('set', 'clerk', '--allow', 'fetch', '--expires', '8h');
  expect(changed.clerk).toEqual(['screenshots', 'files', 'network', 'fetch']);
  expect((await permissionsAfter('set', 'clerk', '--allow', 'read')).clerk).toContain('read');
  expect((await permissionsAfter('add', 'blind', '--profile', '*', '--deny', 'read')).blind).not.toContain('read');
});
