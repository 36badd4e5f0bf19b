import { expect, test } from 'vitest';
import { runSoak } from '../../bench/soak-run.js';

// Too short to say anything of memory; `npm run soak` does.
test('eight sessions come through a short soak with no hang, no stray action and no leftovers', async () => {
  const report = await runSoak({ calls: 64, sessions: 8, faults: 6, seed: 1 });
  expect(report.problems).toEqual([]);
  expect(report.actionsReceived).toBeGreaterThan(0);
});
