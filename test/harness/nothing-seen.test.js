import { expect, onTestFinished, test } from 'vitest';
import { startAgent } from '../support/agent.js';
import { expectNothingSeen } from '../support/hidden-site.js';
import { makeHome } from '../support/home.js';
import { writeBrowser, writeExtension } from '../support/profile-folders.js';

test('a session that cannot look does not pass for one that has seen nothing', async () => {
  const home = makeHome({ BRIDGE_BROWSER: 'chromium' });
  onTestFinished(home.remove);
  writeBrowser(home, '.config/chromium', { Default: {} });
  writeExtension(home, '.config/chromium/Default');
  const agent = await startAgent(home, ['mcp', 'Default']);
  onTestFinished(agent.close);
  await expect(expectNothingSeen(agent)).rejects.toThrow('browser_snapshot');
});
