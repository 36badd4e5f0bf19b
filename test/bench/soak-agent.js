import { refOf } from '../support/agent.js';

/** Well inside a client's 60 s. A call that takes longer counts as a hang. */
const HANG_MS = 45_000;
const FAILED_NAVIGATIONS = 5;

/**
 * Every page is the same, so that a stray action would find something to act on. It reports what it receives. An
 * agent's page also keeps asking a hidden origin.
 */
export const PAD = `<button onclick="report('click')">Press</button>
  <input aria-label="Note" oninput="report('text', value)"><input aria-label="Login" autocomplete="on">
  <script>const report = (kind, value = '') =>
    navigator.sendBeacon('/report?' + new URLSearchParams({ page: location.search.slice(1), kind, value }));
    const ask = () => fetch('//hidden.localhost:' + location.port + '/hidden?at=' + Date.now(), { mode: 'no-cors' }).catch(() => 0);
    if (location.search !== '?person') setInterval(ask, 1000)</script>`;

/** One session of the soak. It works on pages that are named after it, and notes in `ledger` what it meant to do. */
export class SoakAgent {
  pages = 0;
  failedNavigations = 0;
  /** The page that it is on, unless a call has failed since. */
  page;
  staleRef;

  constructor({ agent, name, site, random, ledger }) {
    Object.assign(this, { agent, name, site, random, ledger });
  }

  async step() {
    if (!this.page) return this.navigate();
    const { name, refs } = this.page;
    const steps = [
      [30, () => this.click(name, refs.press)],
      [15, () => this.call('type', { target: refs.note, text: name })],
      [15, () => this.call('snapshot')],
      [10, () => this.call('evaluate', { function: '() => "on " + location.search' }, `on ?${name}"`)],
      [8, () => this.navigate()],
      [8, () => this.call('tabs', { action: 'list' })],
      [4, () => this.call('type', { target: refs.login, text: name })],
      [4, () => this.clickStaleRef()],
      [3, () => this.call('take_screenshot')],
      [3, () => this.closeTab()],
    ];
    await this.random.weighted(steps)();
  }

  async navigate() {
    const name = `${this.name}-${++this.pages}`;
    // A tab that is discarded just after it has loaded gives no snapshot, and has left the old page all the same.
    this.page = undefined;
    const text = await this.call('navigate', { url: this.site.url(`/pad?${name}`, this.name) });
    if (!text?.includes('"Press"')) {
      if (++this.failedNavigations === FAILED_NAVIGATIONS) this.ledger.problems.push(`${this.name} does not recover`);
      return;
    }
    if (!text.includes(`Page URL: ${this.site.url(`/pad?${name}`, this.name)}\n`))
      this.ledger.problems.push(`${name} did not load: ${text}`);
    this.failedNavigations = 0;
    this.staleRef = this.lastRef;
    const [press, note, login] = ['"Press"', '"Note"', '"Login"'].map((label) => refOf(text, label));
    this.lastRef = press;
    this.page = { name, refs: { press, note, login } };
  }

  async click(page, target) {
    this.ledger.clicks.set(page, (this.ledger.clicks.get(page) ?? 0) + 1);
    await this.call('click', { target });
  }

  async clickStaleRef() {
    const { isError } = await this.send('click', { target: this.staleRef ?? 'e999' });
    if (!isError) this.ledger.problems.push(`${this.name} clicked through a ref of an earlier page`);
  }

  async closeTab() {
    await this.call('tabs', { action: 'close' });
    this.page = undefined;
  }

  /** Gives the text of a call that succeeded. */
  async call(tool, args, expected = '') {
    const { isError, text } = await this.send(tool, args);
    if (!isError && !text.includes(expected))
      this.ledger.problems.push(`${this.name} expected ${expected}, in: ${text}`);
    if (!isError) return text;
    const code = /### Error\n(\w+)/.exec(text)?.[1] ?? 'unnamed';
    this.ledger.errors[code] = (this.ledger.errors[code] ?? 0) + 1;
    const isUnexpected = ['internal', 'unnamed', 'blocked_origin', 'extension_not_ready'].includes(code);
    if (isUnexpected && this.ledger.errors[code] <= 3) this.ledger.problems.push(`${tool}: ${text}`);
    this.page = undefined;
  }

  async send(tool, args) {
    const { ledger } = this;
    ledger.calls++;
    const startedAt = performance.now();
    const result = await this.agent.try(tool, args, { timeout: HANG_MS }).catch((error) => {
      ledger.problems.push(`${this.name} hung in ${tool}: ${error.message}`);
      return { isError: true, text: '### Error\nhang' };
    });
    ledger.slowestMs = Math.max(ledger.slowestMs, Math.round(performance.now() - startedAt));
    const stranger = result.text.match(/agent\d+/g)?.find((name) => name !== this.name);
    if (stranger) ledger.problems.push(`${this.name} saw a tab of ${stranger}`);
    return result;
  }
}
