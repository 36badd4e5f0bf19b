import { expect, test } from 'vitest';
import { TabTarget } from '../../lib/debugger/tab-target.ts';

const MAIN = { id: 'main', loaderId: 'first', url: 'http://app.localhost/' };
const CHILD = { id: 'child', parentId: 'main', loaderId: 'second', url: 'about:blank' };
const TREE = { frameTree: { frame: MAIN, childFrames: [{ frame: CHILD }] } };

function pageWithFrame() {
  const target = new TabTarget('main', undefined, undefined);
  target.noteCommand('Page.enable', {}, {});
  target.noteCommand('Page.getFrameTree', {}, TREE);
  return target;
}

/** Restores a target against a browser that gives these answers, and may send events meanwhile. */
async function restore(target, answers = {}) {
  const [sent, told] = [[], []];
  const emit = (event) => target.noteEvent(event) && told.push(event);
  async function send(method, params) {
    sent.push({ method, params });
    return answers[method]?.(params, emit) ?? (method === 'Page.getFrameTree' ? TREE : {});
  }
  await target.restore({ send, emit, isRemote: () => false });
  return { sent, told, ofKind: (kind) => told.filter(({ method }) => method === kind).map(({ params }) => params) };
}

test('a frame that leaves for another process meanwhile, as one with a PDF does, does not cost the page', async () => {
  const target = pageWithFrame();
  target.noteCommand('Page.createIsolatedWorld', { frameId: 'main', worldName: 'utility' }, {});
  const { sent } = await restore(target, {
    'Page.createIsolatedWorld'({ frameId }) {
      if (frameId === 'child') throw new Error('No frame for given id found');
    },
  });
  expect(sent.at(-1).method).toBe('Runtime.runIfWaitingForDebugger');
});

test('news of a frame is not undone by an older list of frames', async () => {
  const { ofKind } = await restore(pageWithFrame(), {
    'Page.getFrameTree'(_, emit) {
      emit({ method: 'Page.frameAttached', params: { frameId: 'new', parentFrameId: 'main' } });
      emit({ method: 'Page.frameDetached', params: { frameId: 'child', reason: 'swap' } });
    },
  });
  expect(ofKind('Page.frameAttached').map(({ frameId }) => frameId)).toEqual(['new']);
  expect(ofKind('Page.frameDetached').map(({ frameId }) => frameId)).toEqual(['child']);
});

test('what was logged while the debugger was off arrives, and nothing arrives twice', async () => {
  const target = pageWithFrame();
  const logged = (timestamp) => ({ method: 'Runtime.consoleAPICalled', params: { timestamp } });
  target.noteCommand('Runtime.enable', {}, {});
  target.noteEvent(logged(1));
  const { ofKind } = await restore(target, { 'Runtime.enable': (_, emit) => void [1, 2].map(logged).map(emit) });
  expect(ofKind('Runtime.consoleAPICalled')).toEqual([{ timestamp: 2 }]);
});

test('of the requests that never end, only the newest are remembered', async () => {
  const target = pageWithFrame();
  for (let requestId = 0; requestId < 5000; requestId++) {
    target.noteEvent({ method: 'Network.requestWillBeSent', params: { requestId } });
  }
  const failed = (await restore(target)).ofKind('Network.loadingFailed');
  expect([failed.length, failed.at(-1).requestId]).toEqual([2000, 4999]);
});

test('a script that was removed stays away, and one that was restored can be removed by its first name', async () => {
  const [add, remove] = ['Page.addScriptToEvaluateOnNewDocument', 'Page.removeScriptToEvaluateOnNewDocument'];
  const target = pageWithFrame();
  target.noteCommand(remove, target.noteCommand(add, { source: 'gone' }, { identifier: '1' }), {});
  const kept = target.noteCommand(add, { source: 'kept' }, { identifier: '2' });
  const { sent } = await restore(target, { [add]: () => ({ identifier: '1' }) });
  expect(sent.filter(({ method }) => method.includes('Script'))).toEqual([{ method: add, params: { source: 'kept' } }]);
  expect(target.setUp.translate(remove, kept)).toEqual({ identifier: '1' });
});
