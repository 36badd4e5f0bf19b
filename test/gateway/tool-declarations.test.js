import { expect, test } from 'vitest';
import { effectOf } from '../../lib/gateway/tool.ts';
import { batchTool } from '../../lib/gateway/tools/batch.ts';
import { needsHumanTool } from '../../lib/gateway/tools/needs-human.ts';

test.each([
  [{ steps: [] }, 'reads'],
  [{ flow: 'pay' }, 'reads'],
  [{ steps: [], save: 'pay' }, 'changes'],
  [{ remove: 'pay' }, 'changes'],
])('beyond its steps, the batch %j %s', (args, effect) => expect(effectOf(batchTool, args)).toBe(effect));

test("a call's deadline leaves the person all the time of a hand-over", () => {
  expect([{}, { timeout: 3600 }].map(needsHumanTool.extraMs)).toEqual([600_000, 3_600_000]);
});
