import { join } from 'node:path';
import { expect, test } from 'vitest';
import { refOf } from '../../support/agent.js';
import { SAMPLES } from '../../support/home.js';
import { ignoringRefusal } from '../../support/person.js';
import { libraryPage, useWorkDesk } from '../../support/work-desk.js';

const FOR_READERS = 'position:absolute;width:1px;height:1px;overflow:hidden;clip:rect(0 0 0 0)';
const UNSEEN = [
  '<p>Plain <span style="opacity:0">TEXT</span> end</p>',
  '<p style="position:absolute;left:-9999px">TEXT</p>',
  '<div style="height:0;overflow:hidden"><p>TEXT</p></div>',
  `<span style="${FOR_READERS}">TEXT</span>`,
  '<p style="font-size:0">TEXT</p>',
  '<p style="transform:scale(0)">TEXT</p>',
  '<p style="clip-path:inset(50%)">TEXT</p>',
  '<p style="text-indent:-9999px">TEXT</p>',
  '<button style="position:fixed;left:100%;top:0">TEXT</button>',
  '<button>Save<span style="opacity:0">TEXT</span></button>',
  '<table><tr><td>Paid <span style="opacity:0">TEXT</span></table>',
  '<div><template shadowrootmode=closed><p style="opacity:0">TEXT</p></template></div>',
].map((html, index) => html.replace('TEXT', `Ghost${index}.`));
const SEEN = [
  '<div style="height:0;overflow:hidden"><p style="position:fixed;top:0;right:0">TEXT</p></div>',
  '<div style="height:0">TEXT</div>',
  `<button><span style="${FOR_READERS}">TEXT</span>×</button>`,
  '<div style="height:40px;overflow:auto"><p style="margin-top:900px">TEXT</div>',
  '<div style="visibility:hidden">Not drawn<div role=dialog style="visibility:visible">TEXT</div></div>',
  '<label><input type=checkbox style="position:absolute;width:0;height:0;opacity:0">TEXT</label>',
  '<select><option>First<option>TEXT</select>',
  '<p style="margin-top:3000px">TEXT',
].map((html, index) => html.replace('TEXT', `Solid${index}.`));

const browserFlags = [];
const { desk, open, records, inPage } = useWorkDesk({
  flags: ['--timeout-action', '1500'],
  browserFlags,
  prepare: ({ extension }) =>
    browserFlags.push(`--load-extension=${extension},${join(SAMPLES, 'password-manager-list')}`),
  routes: {
    '/sight': `<!doctype html><meta charset=utf-8>${UNSEEN.join('')}${SEEN.join('')}`,
    '/fields': `<input aria-label="Due: when" type=date min=2026-01-01 required><input aria-label=Count type=number step=5 readonly>
      <div role=textbox aria-label=Note contenteditable>Plain <b>bold</b></div><label><input type=checkbox hidden checked>Agree</label>
      <p id=drawn>Drawn</p><script>drawn.editContext = new EditContext()</script>`,
    '/closed': `<!doctype html><div><template shadowrootmode=closed><slot name=in></slot>
        <label>Security code <input id=code></label><label>Note <input oninput="navigator.sendBeacon('/rec', value)"></label>
        <div><template shadowrootmode=closed><a href=/deep>Nested</a></template></div>
      </template><b slot=in>Slotted</b><i>Left over</i></div><p id=later>Later</p>`,
    '/secret': '<div id=host></div>',
    '/logins': `<div id=host></div><script>const root = host.attachShadow({ mode: 'closed' });
      root.innerHTML = '<button style="position:fixed;right:0">Accept cookies</button>'; root.firstChild.onclick = () => {}</script>`,
    '/drawing.svg': (_request, response) => {
      response.setHeader('content-type', 'image/svg+xml');
      return '<svg xmlns="http://www.w3.org/2000/svg"><text y="20">Drawn words</text></svg>';
    },
    '/framed': ({ headers }) => `<!doctype html><h1>Outer</h1>
      <iframe src="//${headers.host.replace('app', 'other')}/closed-shadow.html"></iframe>
      <iframe loading=lazy src=/textarea.html style="display:block;margin-top:20000px"></iframe>`,
    '/editor': libraryPage(
      '<div id=place></div>',
      `import { basicSetup, EditorView } from 'codemirror'; new EditorView({ doc: 'one', extensions: basicSetup, parent: place })`,
    ),
  },
});

const lineOf = (snapshot, part) => snapshot.split('\n').find((line) => line.includes(part));

test('fields say what they take, and editors and a canvas have a ref and a mark', async () => {
  const { page: hints } = await open('/form-hints.html');
  expect(hints).toMatch(/textbox "Address" \[ref=\w+\] \[type=email\]: nobody/);
  expect(lineOf(hints, 'Volume')).toContain('[min=10] [max=90]');
  expect(hints).toMatch(/\[ref=\w+\] \[editable\]: Draft/);
  expect(hints).toMatch(/\[ref=\w+\] \[canvas\]/);

  const { page } = await open('/fields');
  expect(page).toMatch(/- 'textbox "Due: when" \[ref=\w+\] \[type=date\] \[min=2026-01-01\] \[required\]'\n/);
  expect(lineOf(page, 'Count')).toContain('[step=5] [readonly]');
  expect(page).toMatch(/textbox "Note" \[ref=\w+\] \[editable\]: Plain bold/);
  expect(page).toMatch(/checkbox \[checked\] \[ref=\w+\]: Agree/);
  expect(page).toMatch(/\[ref=\w+\] \[editable\]: Drawn/);
});

test('a pane and the page say how far they are scrolled', async () => {
  const { agent, page } = await open('/scroll-pane.html?wheel');
  expect(page).toMatch(/\[ref=\w+\] \[scrolls=0% of 2.5 pages\]/);
  expect(page).not.toContain('- Page [scrolls');
  await inPage('scroll-pane', 'p.scrollTop = 225; document.body.style.height = "300vh"; scrollTo(0, 1e6)');
  expect(await agent.call('snapshot')).toMatch(/- Page \[scrolls=100% of 3.*\[scrolls=50% of 2.5 pages\]/s);
});

test('text that cannot be seen is marked and is not found, unlike text that only seems so', async () => {
  const { agent, page } = await open('/sight');
  const found = await agent.call('find', { regex: 'Ghost|Solid' });
  for (const index of UNSEEN.keys()) expect(lineOf(page, `Ghost${index}.`), UNSEEN[index]).toContain('[unseen]');
  expect(found).not.toMatch(/Ghost\d/);
  expect(found).toContain('was not searched');
  for (const index of SEEN.keys()) expect(found, SEEN[index]).toContain(`Solid${index}.`);
  expect(page).not.toMatch(/Solid.*\[unseen\]|\[unseen\].*Solid/);
  expect(page).toMatch(/checkbox "Solid5." \[ref=/);
  expect(page).not.toContain('Not drawn');
});

test('a snapshot says once what it flattened or cut', async () => {
  const { agent, page } = await open('/textarea.html');
  expect(page.match(/browser_read has the exact text/g)).toHaveLength(1);
  expect(await agent.call('click', { target: 'pre' })).not.toContain('browser_read');
  expect(await agent.call('snapshot')).toContain('browser_read');

  expect((await open('/editor')).page).toMatch(/\[ref=\w+\] \[editable\].*An editor may draw only part/s);

  expect((await open('/form-hints.html')).page).not.toMatch(/browser_read|\[cut\]/);
  const shallow = await agent.call('snapshot', { depth: 1 });
  expect(shallow).toMatch(/\[cut\].*The depth cut/s);
  expect(await agent.call('snapshot', { target: refOf(shallow, '[cut]') })).toContain('Address');
});

test('closed shadow roots are shown and used: declared, nested, and attached later', async () => {
  const { agent, page } = await open('/closed');
  expect(page).toMatch(/Slotted.*link "Nested"/s);
  expect(page).not.toContain('Left over');
  await agent.call('type', { target: refOf(page, 'textbox "Note"'), text: 'hello' });
  await expect.poll(records).toContain('hello');

  const button = `<button onclick="navigator.sendBeacon('/rec', 'late')">Late</button>`;
  await inPage('/closed', `later.attachShadow({ mode: 'closed' }).innerHTML = ${JSON.stringify(button)}`);
  await agent.call('click', { target: 'button' });
  await expect.poll(records).toContain('late');
  expect(await agent.call('read')).toMatch(/Nested.*Late/s);
  expect(await inPage('/closed', 'later.shadowRoot')).toBeNull();
});

test('a secret field in a closed root that no snapshot has met is covered in a picture, and masked', async () => {
  const pictureWith = async (value) => {
    const { agent } = await open('/secret');
    const field = `<input autocomplete=one-time-code value=${value}>`;
    await inPage('/secret', `host.attachShadow({ mode: 'closed' }).innerHTML = '${field}'`);
    const { images } = await agent.try('take_screenshot');
    expect(await agent.call('snapshot')).toMatch(/textbox \[ref=\w+\]: "\[masked\]"/);
    return images[0].data;
  };
  expect(await pictureWith('481516')).toBe(await pictureWith('234299'));
});

test("another extension's closed roots stay shut, beside the page's own", async () => {
  const { agent } = await open('/logins');
  await expect.poll(() => inPage('/logins', 'document.title')).toBe('With logins');
  const page = await agent.call('snapshot');
  expect(page).toMatch(/button "Accept cookies".*may belong to another extension/s);
  expect(page + (await agent.call('read'))).not.toContain('alice');
  expect((await agent.try('click', { target: 'text=Fill as' })).text).toContain('matches nothing');
  expect(records()).toEqual([]);
});

test('an SVG document is shown, and a frame that is yet to load or has crashed is named', async () => {
  expect((await open('/drawing.svg')).page).toContain('Drawn words');

  const { agent, page } = await open('/framed');
  expect(page).toContain(`The frame ${refOf(page, '[unread]')} could not be read: it loads only when`);
  await agent.call('click', { target: refOf(page, 'Publish') });
  await expect.poll(records).toEqual(['published ']);

  const frame = (await desk.person.targets()).find(({ type }) => type === 'iframe');
  const { sessionId } = await desk.person.send('Target.attachToTarget', { targetId: frame.targetId, flatten: true });
  const crashed = new Promise((resolve) => desk.person.events.once('Inspector.targetCrashed', resolve));
  desk.person.send('Page.crash', {}, sessionId).catch(ignoringRefusal);
  await crashed;
  const after = await agent.call('snapshot');
  expect(after).toContain('Outer');
  expect(after).toContain(`The frame ${refOf(page, 'iframe')} could not be read`);
});
