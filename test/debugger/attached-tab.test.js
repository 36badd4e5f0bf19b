import { expect, test, vi } from 'vitest';
import { AttachedTab } from '../../lib/debugger/attached-tab.ts';
import { pausedByPerson } from '../../lib/protocol/refusals.ts';

test('a page whose debugger is thrown off during a pause is not lost, and works again after Continue', async () => {
  let isPaused = true;
  const asked = [];
  const link = {
    async request(name, { method = name }) {
      if (isPaused) throw pausedByPerson();
      asked.push(method);
      return {};
    },
  };
  const client = { onEvent: vi.fn(), onLost: vi.fn(), isInUse: () => true };
  const tab = new AttachedTab(link, 7, { targetId: 'page', type: 'page', url: 'https://shop.test/' }, client);
  tab.onDetached();
  await expect(tab.send(undefined, 'Page.getLayoutMetrics', {})).rejects.toMatchObject({ code: 'paused' });

  isPaused = false;
  await tab.send(undefined, 'Page.getLayoutMetrics', {});
  expect([asked[0], asked.at(-1)]).toEqual(['tabs.reattach', 'Page.getLayoutMetrics']);
  expect(client.onLost).not.toHaveBeenCalled();
});
