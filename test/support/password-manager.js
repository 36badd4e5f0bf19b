import { dirname } from 'node:path';

/** Like the real ones, it shows its menu in a frame of its own, in a closed shadow root, when a field gets the focus. */
const CONTENT_SCRIPT = `
  let shadow;
  function showMenu() {
    shadow ??= document.documentElement.appendChild(document.createElement('div')).attachShadow({ mode: 'closed' });
    const frame = Object.assign(document.createElement('iframe'), { src: chrome.runtime.getURL('menu.html') });
    frame.style = 'position: fixed; right: 0; bottom: 0; width: 60px; height: 30px';
    shadow.replaceChildren(frame);
    document.documentElement.dataset.menus = Number(document.documentElement.dataset.menus ?? 0) + 1;
  }
  addEventListener('focusin', ({ target }) => {
    if (!target.matches('[autocomplete]')) return;
    showMenu();
    if (!target.matches('[data-stubborn]')) return;
    new MutationObserver(() => shadow.firstChild || showMenu()).observe(shadow, { childList: true });
  });
  addEventListener('is-menu-open', () => (document.documentElement.dataset.open = Boolean(shadow?.firstChild)));`;

/** Writes a small password manager, and gives its folder. On a `data-stubborn` field it puts its frame back. */
export function writePasswordManager(home) {
  const matches = ['http://*/*'];
  home.write('password-manager/content.js', CONTENT_SCRIPT);
  home.write('password-manager/menu.html', '<p>Fill in</p>');
  const manifest = {
    manifest_version: 3,
    name: 'Password manager',
    version: '1',
    content_scripts: [{ matches, js: ['content.js'], run_at: 'document_start', all_frames: true }],
    web_accessible_resources: [{ matches, resources: ['menu.html'] }],
  };
  return dirname(home.write('password-manager/manifest.json', JSON.stringify(manifest)));
}

/** Options for a desk whose browser has it loaded. `flags` are the browser's. */
export function withPasswordManager({ flags = [], ...options } = {}) {
  const all = [...flags];
  const prepare = ({ home, extension }) => all.push(`--load-extension=${extension},${writePasswordManager(home)}`);
  return { ...options, flags: all, prepare };
}
