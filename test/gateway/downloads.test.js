import { expect, test } from 'vitest';
import { Notices } from '../../lib/gateway/notices.ts';
import { Downloads } from '../../lib/gateway/tabs/downloads.ts';

test('of very many downloads between two calls, the latest are reported and the rest are counted', async () => {
  const waiting = new Map();
  for (let id = 1; id <= 230; id++) {
    waiting.set(id, { id, state: 'failed', error: { code: 'action_failed', message: `Number ${id}.`, remedy: '' } });
  }
  const link = {
    on: () => undefined,
    request: async (name, { id }) => (name === 'downloads.list' ? [...waiting.values()] : waiting.delete(id)),
  };
  const notices = new Notices();
  const downloads = new Downloads(link, undefined, notices);
  const report = async () =>
    notices.deliverWith({ parts: await downloads.waitForNew(new AbortController().signal) }).parts;
  const [count, ...notes] = (await report()).map(({ text }) => text);
  expect(count).toContain('30 earlier notices are left out');
  expect([notes.length, notes[0], notes.at(-1)]).toEqual([
    200,
    expect.stringContaining('Number 31.'),
    expect.stringContaining('Number 230.'),
  ]);
  expect(await report()).toEqual([]);
});
