import { createHmac, getRandomValues, randomUUID } from 'node:crypto';
import { createRequire } from 'node:module';
import { buildSync } from 'esbuild';
import { EXTENSION_ORIGIN } from '../../../lib/protocol/extension.ts';
import { ROOT } from '../../support/home.js';
import { apiOf } from './chrome.js';

const GLOBALS = [
  'chrome',
  'location',
  'crypto',
  'fetch',
  'WebSocket',
  'Date',
  'setTimeout',
  'clearTimeout',
  'setInterval',
  'clearInterval',
  'require',
];

const [{ text: source }] = buildSync({
  absWorkingDir: ROOT,
  entryPoints: ['extension-patch/guard/index.ts'],
  bundle: true,
  format: 'cjs',
  external: ['zod'],
  write: false,
}).outputFiles;
const runGuard = new Function(...GLOBALS, source);

// Chromium has it, and Node 20 does not.
Promise.withResolvers ??= () => {
  const made = {};
  made.promise = new Promise((resolve, reject) => Object.assign(made, { resolve, reject }));
  return made;
};

/** Node's own would answer in real time. */
const subtle = {
  importKey: async (_format, key) => key,
  sign: async (_algorithm, key, data) => createHmac('sha256', key).update(data).digest(),
};

/** One life of the extension's worker: the real guard, with nothing of the last one's memory. */
export class Worker {
  isAlive = true;
  /** By event name, each listener with its filter. */
  listeners = new Map();
  sockets = new Set();

  constructor(browser) {
    this.browser = browser;
    const { clock } = browser;
    const cancel = (timer) => timer?.();
    const globals = {
      chrome: apiOf(browser, this),
      location: { origin: EXTENSION_ORIGIN },
      crypto: { subtle, getRandomValues, randomUUID },
      fetch: async () => ({ json: async () => browser.hiddenInBuild }),
      WebSocket: socketClassOf(this),
      Date: class extends Date {
        static now = () => clock.now;
      },
      setTimeout: (run, ms, ...args) => this.after(ms, () => run(...args)),
      setInterval: (run, ms) => this.#every(ms, run),
      clearTimeout: cancel,
      clearInterval: cancel,
      require: createRequire(import.meta.url),
    };
    this.chrome = globals.chrome;
    browser.alterApi?.(this.chrome);
    runGuard(...GLOBALS.map((name) => globals[name]));
  }

  /** Nothing runs in a worker that has stopped. */
  after(ms, run) {
    return this.browser.clock.after(ms, () => this.isAlive && run());
  }

  listenersFor(name, [details]) {
    return [...(this.listeners.get(name) ?? [])]
      .filter(([, filter]) => filter?.types?.includes(details.type) ?? true)
      .map(([listener]) => listener);
  }

  stop() {
    this.isAlive = false;
    for (const socket of this.sockets) socket.close();
  }

  #every(ms, run) {
    let cancel;
    const again = () => {
      cancel = this.after(ms, () => {
        again();
        run();
      });
    };
    again();
    return () => cancel();
  }
}

/** The guard's end of a socket, whose other end is the link that listens on that port. */
function socketClassOf(worker) {
  const { clock, links } = worker.browser;
  return class {
    static OPEN = 1;
    readyState = 0;

    constructor(url) {
      this.link = links.get(Number(new URL(url).port));
      worker.sockets.add(this);
      worker.after(1, () => {
        if (!this.link.accept(this)) return this.close();
        this.readyState = 1;
        this.onopen();
      });
    }

    send(text) {
      clock.after(1, () => this.link.receive(JSON.parse(text)));
    }

    deliver(message) {
      worker.after(1, () => this.readyState === 1 && this.onmessage?.({ data: JSON.stringify(message) }));
    }

    close(code) {
      if (!worker.sockets.delete(this)) return;
      this.readyState = 3;
      clock.after(1, () => this.link.onClosed(code));
      worker.after(1, () => this.onclose?.());
    }
  };
}
