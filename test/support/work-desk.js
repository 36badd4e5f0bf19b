import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { build, stop } from 'esbuild';
import { afterAll, beforeEach } from 'vitest';
import { useDesk } from './desk.js';
import { useCallers } from './granted-callers.js';
import { SAMPLES } from './home.js';
import { LIBRARIES } from './libraries.js';

const PAGES = join(SAMPLES, 'pages');

/**
 * A desk for real work: its agent comes over SSH with a new grant, so it has no script, and works in a background tab.
 * The site serves test/samples/pages besides `routes`. A page says what really happened by posting to `/rec`.
 */
export function useWorkDesk({ routes, flags = [], browserFlags = [], ...options } = {}) {
  const records = [];
  const record = async (request) => void records.push(await text(request));
  const desk = useDesk({
    ...options,
    flags: browserFlags,
    routes: { ...samplePages(), '/rec': (request) => record(request).then(() => ''), ...routes },
  });
  const callers = useCallers(desk, { worker: [] });
  beforeEach(() => void records.splice(0));
  // esbuild's process ends with this file, and the next file's builds must not count on it.
  afterAll(() => stop());
  return {
    desk,
    caller: () => callers.worker,
    /** What pages have posted during this test. Poll it. */
    records: () => [...records],
    /** Gives the file's one agent, and the result of its going to that page, as a rule in the last test's tab. */
    async open(path, { inNewTab = false } = {}) {
      const agent = await callers.worker.sharedAgent(flags, { keepsTab: true });
      if (inNewTab) await agent.call('close');
      return { agent, page: await agent.call('navigate', { url: desk.site.url(path) }) };
    },
    /** Asks the page itself, past the bridge. */
    inPage: async (path, expression) => desk.person.evaluate(await desk.person.findTab(path), expression),
  };
}

/** A route whose script is this module with the packages of test/libraries that it imports, and their styles. */
export function libraryPage(body, source) {
  let building;
  return async (_request, response, url) => {
    building ??= build({
      stdin: { contents: source, resolveDir: LIBRARIES, loader: 'jsx' },
      bundle: true,
      write: false,
      outdir: 'page',
      jsx: 'automatic',
      define: { 'process.env.NODE_ENV': '"production"' },
      loader: { '.ttf': 'empty' },
    });
    const { outputFiles } = await building;
    const part = url.searchParams.get('part');
    if (!part) return `<!doctype html><link rel=stylesheet href="?part=css">${body}<script src="?part=js"></script>`;
    response.setHeader('content-type', part === 'js' ? 'text/javascript; charset=utf-8' : 'text/css');
    response.setHeader('cache-control', 'max-age=600');
    return outputFiles.find(({ path }) => path.endsWith(`.${part}`))?.text ?? '';
  };
}

function samplePages() {
  const serve = (name) => (_request, response) => {
    if (name.endsWith('.pdf')) response.setHeader('content-type', 'application/pdf');
    response.end(readFileSync(join(PAGES, name)));
  };
  return Object.fromEntries(readdirSync(PAGES).map((name) => [`/${name}`, serve(name)]));
}
