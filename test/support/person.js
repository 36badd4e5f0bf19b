import { EventEmitter, once } from 'node:events';
import WebSocket from 'ws';
import { until } from './wait.js';

/** The browser's answer to a command that it will not carry out. */
class Refusal extends Error {}

/** For `.catch()` on a command whose target may have gone meanwhile. */
export function ignoringRefusal(error) {
  if (!(error instanceof Refusal)) throw error;
}

/** Acts as the person at the browser, over its debugging port. It attaches to a tab only for the moment of an act. */
export async function connectPerson(endpoint) {
  const socket = new WebSocket(endpoint);
  await once(socket, 'open');
  const pending = new Map();
  const seenUrls = new Set();
  const events = new EventEmitter();
  let lastId = 0;
  socket.on('message', (data) => {
    const { id, result, error, method, params } = JSON.parse(data);
    if (method) events.emit(method, params);
    if (params?.targetInfo) seenUrls.add(params.targetInfo.url);
    pending.get(id)?.(error, result);
    pending.delete(id);
  });
  socket.on('error', () => socket.terminate());

  const send = (method, params = {}, sessionId = undefined) =>
    new Promise((resolve, reject) => {
      pending.set(++lastId, (error, result) =>
        error ? reject(new Refusal(`${method}: ${error.message}`)) : resolve(result),
      );
      socket.send(JSON.stringify({ id: lastId, method, params, sessionId }));
    });
  const targets = async () => (await send('Target.getTargets')).targetInfos;

  const person = {
    send,
    events,
    targets,
    /** Browser context ids by profile folder. */
    contexts: {},
    /** Every URL that any tab has had since `Target.setDiscoverTargets`. */
    seenUrls: () => [...seenUrls],
    tabs: async () => (await targets()).filter(({ type }) => type === 'page'),
    findTab: (part) =>
      until(`a tab at ${part}`, async () => (await person.tabs()).find(({ url }) => url.includes(part))),
    async command({ targetId }, method, params) {
      const { sessionId } = await send('Target.attachToTarget', { targetId, flatten: true });
      try {
        return await send(method, params, sessionId);
      } finally {
        await send('Target.detachFromTarget', { sessionId }).catch(ignoringRefusal);
      }
    },
    async evaluate(target, expression) {
      const params = { expression, awaitPromise: true, returnByValue: true, userGesture: true };
      const { result, exceptionDetails } = await person.command(target, 'Runtime.evaluate', params);
      if (exceptionDetails) throw new Error(exceptionDetails.exception?.description ?? exceptionDetails.text);
      return result.value;
    },
    /** Opens a tab and waits for its page. */
    async open(url, { background = false } = {}) {
      const tab = await send('Target.createTarget', { url, background });
      await person.loaded(tab);
      return tab;
    },
    /** As if typed into the address bar. */
    async navigate(tab, url) {
      await person.command(tab, 'Page.navigate', { url, transitionType: 'typed' });
      await person.loaded(tab);
    },
    loaded(tab) {
      const check = `document.readyState === 'complete' && !/^about:|^chrome-error:/.test(location.href)`;
      return until('a page to load', () => person.evaluate(tab, check).catch(() => false));
    },
    text: (tab) => person.evaluate(tab, 'document.body.innerText'),
    closeTab: ({ targetId }) => send('Target.closeTarget', { targetId }),
    /** Evaluates in the extension's worker, where `chrome.*` shows what the guard has left in the browser. */
    async inGuard(expression, profile = 'Default') {
      const isGuard = ({ type, url, browserContextId }) =>
        type === 'service_worker' && url.includes('/bridge/') && browserContextId === person.contexts[profile];
      const worker = await until('the guard', async () => {
        const found = (await targets()).find(isGuard);
        return found && (await person.evaluate(found, 'Boolean(globalThis.chrome?.tabs)').catch(() => false)) && found;
      });
      return person.evaluate(worker, expression);
    },
    close: () => socket.terminate(),
  };
  return person;
}
