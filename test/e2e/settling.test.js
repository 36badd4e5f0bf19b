import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { refOf } from '../support/agent.js';
import { useDesk } from '../support/desk.js';

const get = (ms) => `fetch('/slow?ms=${ms}').then((answer) => answer.text())`;

/** What a click sets off. Each ends by calling `done`, within the time that Playwright MCP's fixed wait covers. */
const REACTIONS = {
  'a 300 ms timer': 'setTimeout(done, 300)',
  'a timer set through a reference that the page kept': 'later(done, 300)',
  'a debounced search': `clearTimeout(window.pending); pending = setTimeout(() => ${get(100)}.then(done), 250)`,
  'a spinner followed by a timer': `out.textContent = 'Loading'; ${get(200)}.then(() => setTimeout(done, 300))`,
  'chained fetches': `${get(100)}.then(() => ${get(100)}).then(() => ${get(100)}).then(done)`,
  'a fetch that outlasts the first wait': `${get(900)}.then(() => setTimeout(done, 100))`,
  'a client-side route change': `history.pushState(null, '', '/next'); ${get(50)}.then(() => requestAnimationFrame(done))`,
  'an animation': 'out.animate({ opacity: [0, 1] }, 250).finished.then(done)',
  'a worker': `const worker = new Worker('/worker.js'); worker.onmessage = done; worker.postMessage(0)`,
  'a timer in a frame': 'frames[0].postMessage(0)',
  // Last, because they share a page.
  'a page that never goes quiet': `setInterval(() => { tick.dataset.at = Date.now(); ${get(80)}; }, 30); setTimeout(done, 200)`,
};

const rows = Array.from({ length: 150 }, (_, n) => `<tr><td>Order ${n}<td><a href="/order/${n}">Open ${n}</a>`).join(
  '',
);
const desk = useDesk({
  routes: {
    '/slow': (_request, _response, url) => sleep(Number(url.searchParams.get('ms')), 'ok'),
    '/worker.js': (_request, response) =>
      void response
        .setHeader('content-type', 'text/javascript')
        .end('onmessage = () => setTimeout(postMessage, 100, 0)'),
    '/frame': '<script>onmessage = () => setTimeout(parent.done, 250)</script>',
    '/react': `${Object.keys(REACTIONS)
      .map((name) => `<p><button>${name}</button><output>Waiting</output>`)
      .join('')}<i id=tick></i><iframe src="/frame" hidden></iframe>
      <script>const later = setTimeout; let out; function done() { out.textContent = 'Finished'; }
      const reactions = [${Object.values(REACTIONS).map((code) => `() => { ${code} }`)}];
      document.querySelectorAll('button').forEach((button, index) => {
        button.onclick = () => { out = button.nextSibling; reactions[index](); };
      });</script>`,
    '/table': `<main><div id=top></div><button onclick="top_.innerHTML = '<button onclick=&quot;this.remove()&quot;>Undo</button>'">Add</button>
      <button>Nothing</button><table>${rows}</table></main><script>top_ = document.getElementById('top')</script>`,
    '/huge': `<ul>${Array.from({ length: 3000 }, (_, n) => `<li>Entry number ${n} of a very long list`).join('')}</ul>`,
  },
});

test("a settled page looks as it does after Playwright MCP's fixed wait", async () => {
  const agents = [
    await desk.sharedAgent(['--snapshots', 'full']),
    await desk.agent(['--snapshots', 'full', '--timeout-settle', '500']),
  ];
  await Promise.all(agents.map((agent) => agent.call('navigate', { url: desk.site.url('/react') })));
  for (const [index, reaction] of Object.keys(REACTIONS).entries()) {
    const [settled, fixed] = await Promise.all(
      agents.map(async (agent) => {
        const result = await agent.call('click', { target: `button >> nth=${index}` });
        return /### Snapshot[^#]*/
          .exec(result)[0]
          .replace(/ \[ref=\w+\]/g, '')
          .trim();
      }),
    );
    expect(settled.match(/Finished/g), reaction).toHaveLength(index + 1);
    expect(settled, reaction).toBe(fixed);
  }
});

test('with --timeout-settle the page has nothing of ours to notice', async () => {
  const symbols = async (flags) => {
    const agent = await desk.sharedAgent(flags);
    await agent.call('navigate', { url: desk.site.url('/plain') });
    return agent.call('evaluate', { function: '() => Object.getOwnPropertySymbols(window).map(String)' });
  };
  expect(await symbols([])).toContain('browser-bridge.settle');
  expect(await symbols(['--timeout-settle', '0'])).not.toContain('browser-bridge');
});

test('an action on the same page returns what changed, with refs that work, old and new', async () => {
  const agent = await desk.sharedAgent();
  const page = await agent.call('navigate', { url: desk.site.url('/table') });
  const added = await agent.call('click', { target: refOf(page, '"Add"') });
  expect(added).toMatch(/^\+ +- button "Undo" \[ref=/m);
  expect(added).not.toContain('Order');
  expect(await agent.call('click', { target: refOf(added, '"Undo"') })).toMatch(/^- +- button "Undo"/m);
  expect(await agent.call('hover', { target: refOf(page, '"Nothing"') })).toContain(
    'No change since the last snapshot',
  );

  expect(await agent.call('snapshot')).toContain('Order 149');
  expect(await agent.call('navigate', { url: desk.site.url('/table') })).toContain('Order 149');
});

test('--snapshots full repeats the page, and none leaves it out', async () => {
  for (const [mode, expected] of Object.entries({ full: true, none: false })) {
    const agent = await desk.sharedAgent(['--snapshots', mode]);
    await agent.call('navigate', { url: desk.site.url('/table') });
    const result = await agent.call('click', { target: refOf(await agent.call('snapshot'), '"Add"') });
    expect([result.includes('Order 149'), result.includes('### Snapshot')]).toEqual([expected, expected]);
  }
});

test('a large snapshot is cut, and says how to get the rest', async () => {
  const agent = await desk.sharedAgent();
  const page = await agent.call('navigate', { url: desk.site.url('/huge') });
  expect(page).toMatch(/Cut at \d+ of \d+ characters.*browser_find/);
  expect(page).not.toContain('number 2999');
  expect(await agent.call('find', { text: 'number 2999' })).toContain('Entry number 2999');
});
