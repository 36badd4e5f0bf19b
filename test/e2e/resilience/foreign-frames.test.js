import { expect, test } from 'vitest';
import { refOf } from '../../support/agent.js';
import { useDesk } from '../../support/desk.js';
import { withPasswordManager } from '../../support/password-manager.js';

const COUNTER = '<button onclick="this.nextSibling.textContent++">Count</button><output>0</output>';
const PDF = `%PDF-1.1
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj
2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]>>endobj
trailer<</Root 1 0 R>>`;

const routes = {
  '/login': `<title>Login</title><form action="/sent">
    ${['user', 'city', 'code'].map((name) => `<input name="${name}" aria-label="${name}" autocomplete="on">`).join('')}
    <button>Send</button></form><script>console.log('logged once'); clicks = 0; onclick = () => clicks++</script>`,
  '/sent': (_request, _response, url) => `<h1>Got ${url.searchParams}</h1>`,
  '/checkout': (_request, _response, url) => `${COUNTER}<iframe src="http://localhost:${url.port}/login"></iframe>`,
  '/stubborn': '<input aria-label="user" autocomplete="on" data-stubborn>',
  '/meeting': `${COUNTER}<a href="made-up-scheme://join">Join</a>
    <button onclick="document.body.append(Object.assign(document.createElement('iframe'), { src: 'made-up-scheme://join' }))">Launch</button>`,
  '/invoice': `${COUNTER}<a href="/invoice.pdf">Open</a>
    <button onclick="document.body.append(Object.assign(document.createElement('iframe'), { src: '/invoice.pdf' }))">Preview</button>`,
  '/invoice.pdf'(_request, response) {
    response.setHeader('content-type', 'application/pdf');
    return PDF;
  },
};
const desk = useDesk(withPasswordManager({ routes }));
const evaluate = (agent, expression) => agent.call('evaluate', { function: `() => 'is ' + (${expression})` });

test("a form is filled and sent with its first refs, though a password manager's frame opens at each field", async () => {
  const agent = await desk.sharedAgent();
  const page = await agent.call('navigate', { url: desk.site.url('/login') });
  await agent.call('click', { target: refOf(page, '"code"') });
  const field = (name) => ({ name, type: 'textbox', target: refOf(page, `"${name}"`), value: `my-${name}` });
  await agent.call('fill_form', { fields: ['user', 'city'].map(field) });
  await agent.call('type', { target: refOf(page, '"code"'), text: 'abc', slowly: true });

  expect(await evaluate(agent, '[clicks, document.documentElement.dataset.menus]')).toContain('is 1,4');
  expect((await agent.call('console_messages')).match(/logged once/g)).toHaveLength(1);
  expect(await agent.call('click', { target: refOf(page, 'Send') })).toContain('user=my-user&city=my-city&code=abc');
});

test('refs in a frame of another site survive too, and so does the size of the page', async () => {
  const agent = await desk.sharedAgent();
  await agent.call('resize', { width: 700, height: 500 });
  const page = await agent.call('navigate', { url: desk.site.url('/checkout') });
  await agent.call('type', { target: refOf(page, '"user"'), text: 'ann' });
  await agent.call('type', { target: refOf(page, '"city"'), text: 'rome' });
  await agent.call('click', { target: refOf(page, 'Count') });
  await agent.call('click', { target: refOf(page, 'Send') });
  await expect.poll(() => agent.call('snapshot')).toContain('Got user=ann&city=rome');
  expect(await evaluate(agent, '[innerWidth, document.querySelector("output").value]')).toContain('is 700,1');
});

test('a frame that is put back whenever it is removed does not keep the agent out', async () => {
  const agent = await desk.sharedAgent();
  const page = await agent.call('navigate', { url: desk.site.url('/stubborn') });
  await agent.call('type', { target: refOf(page, '"user"'), text: 'ann' });
  expect(await evaluate(agent, 'document.querySelector("input").value')).toContain('is ann');
});

test('the menu stays open for the person in a borrowed tab, until the agent needs that tab again', async () => {
  const tab = await desk.person.open(desk.site.url('/login?mine'));
  const agent = await desk.sharedAgent();
  await agent.select('?mine');
  const page = await agent.call('snapshot');
  await desk.person.evaluate(tab, 'document.forms[0].user.focus()');
  await expect.poll(async () => (await desk.footprint()).attached).toBe(0);
  await agent.call('tabs', { action: 'list' });
  const isOpen = `dispatchEvent(new Event('is-menu-open')), document.documentElement.dataset.open`;
  expect(await desk.person.evaluate(tab, isOpen)).toBe('true');
  expect(await agent.call('click', { target: refOf(page, 'Send') })).toContain('Got user=');
});

test.each([
  ['a frame', 'Launch'],
  ['a link', 'Join'],
])('after %s on an unknown scheme the refs hold, the agent is told, and navigating frees the tab', async (_, label) => {
  const agent = await desk.sharedAgent();
  const page = await agent.call('navigate', { url: desk.site.url('/meeting') });
  expect(await agent.call('click', { target: refOf(page, label) })).toContain('tried to open another program');
  const read = { target: refOf(page, 'Count'), function: '(button) => button.outerHTML' };
  expect(await agent.call('evaluate', read)).toContain('Count</button>');
  await agent.call('navigate', { url: desk.site.url('/meeting') });
  await agent.call('click', { target: 'text=Count' });
  expect(await evaluate(agent, 'document.querySelector("output").value')).toContain('is 1');
});

test('refs outlive a PDF in a frame, and a tab that shows a PDF can be looked at and left', async () => {
  const agent = await desk.sharedAgent();
  const page = await agent.call('navigate', { url: desk.site.url('/invoice') });
  await agent.call('click', { target: refOf(page, 'Preview') });
  await agent.call('click', { target: refOf(page, 'Count') });
  expect(await evaluate(agent, 'document.querySelector("output").value')).toContain('is 1');
  expect(await agent.call('click', { target: refOf(page, 'Open') })).toContain('/invoice.pdf');
  expect((await agent.try('take_screenshot')).images).toHaveLength(1);
  expect(await agent.call('navigate_back')).toContain('Count');
});
