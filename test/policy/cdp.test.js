import { describe, expect, test } from 'vitest';
import { ALL_PERMISSIONS } from '../../lib/policy/access.ts';
import { checkCommand, filterResult } from '../../lib/policy/cdp-commands.ts';
import { EventFilter } from '../../lib/policy/cdp-events.ts';
import { OriginMatcher } from '../../lib/policy/origins.ts';

const origins = new OriginMatcher(['bank.test', 'pay.shop.test']);
const [BANK, SHOP] = ['https://bank.test/account', 'https://shop.test/'];

function refusalOf(check) {
  try {
    check();
    return 'allowed';
  } catch (error) {
    return error.code;
  }
}

const verdict = (method, params, permissions = ALL_PERMISSIONS) =>
  refusalOf(() => checkCommand(method, params, { origins, permissions, fileArea: '/area' }));

describe('a command', () => {
  test.each([
    ['Page.navigate', { url: BANK }, { url: SHOP }],
    ['Page.navigate', { url: `blob:${BANK}` }, { url: `blob:${SHOP}1` }],
    ['Page.navigate', { url: 'file:///etc/hosts' }, { url: 'about:blank' }],
    ['Fetch.continueRequest', { url: BANK }, {}],
    ['Network.setCookie', { domain: 'bank.test', cookies: [] }, { domain: 'shop.test' }],
    ['Network.setCookie', { domain: '.shop.test' }, { url: SHOP }],
    ['Network.deleteCookies', { url: BANK }, { url: SHOP }],
    ['Storage.setCookies', { cookies: [{ url: SHOP }, { domain: 'ｂａｎ%6B.test' }] }, { cookies: [{ url: SHOP }] }],
    ['Input.dispatchDragEvent', { data: { items: [{ data: BANK }] } }, { data: { items: [{ data: SHOP }] } }],
  ])('%s with %j is refused as hidden, unlike its twin', (method, refused, allowed) => {
    expect([verdict(method, refused), verdict(method, allowed)]).toEqual(['blocked_origin', 'allowed']);
  });

  test.each([
    ['DOM.setFileInputFiles', { files: ['/area/../secret'] }, { files: ['/area/a'] }],
    ['Input.dispatchDragEvent', { data: { files: ['/area2/a'] } }, { data: { files: ['/area/a'] } }],
    ['Input.dispatchKeyEvent', { key: 'V', modifiers: 2 }, { key: 'V', modifiers: 8 }],
    ['Input.dispatchKeyEvent', { key: 'a', windowsVirtualKeyCode: 86, modifiers: 4 }, { key: 'a', modifiers: 4 }],
    ['Input.dispatchKeyEvent', { key: 'Insert', modifiers: 8 }, { key: 'Insert' }],
    ['Input.dispatchKeyEvent', { commands: ['PasteAndMatchStyle'] }, { commands: ['selectAll'] }],
    ['Input.dispatchMouseEvent', { button: 'middle' }, { button: 'left' }],
    ['Page.navigate', { url: ' java\nscript:1' }, { url: 'data:,1' }],
  ])('%s with %j is not permitted, unlike its twin', (method, refused, allowed) => {
    expect([verdict(method, refused), verdict(method, allowed)]).toEqual(['not_permitted', 'allowed']);
  });

  test('that is not on the allow-list is refused, whatever the permissions', () => {
    const methods = ['Network.loadNetworkResource', 'Target.attachToTarget', 'Storage.clearCookies', 'constructor'];
    expect(methods.filter((method) => verdict(method, {}) !== 'not_permitted')).toEqual([]);
    expect(verdict('Storage.getCookies', {}, [])).toBe('not_permitted');
  });

  test('cannot let service workers answer again', () => {
    const policy = { origins, permissions: ['storage'] };
    expect(checkCommand('Network.setBypassServiceWorker', { bypass: false }, policy)).toEqual({ bypass: true });
  });

  test('cannot pass a navigation off as typed', () => {
    const sent = checkCommand('Page.navigate', { url: SHOP, transitionType: 'typed' }, { origins, permissions: [] });
    expect(sent).toEqual({ url: SHOP });
  });
});

describe('a result', () => {
  test('has no cookie that a hidden origin receives, or that was set under one', () => {
    const cookies = ['shop.test', '.shop.test', 'www.bank.test'].map((domain) => ({ domain }));
    cookies.push({ domain: 'ads.test', partitionKey: { topLevelSite: 'https://bank.test' } });
    expect(filterResult('Storage.getCookies', { cookies }, origins)).toEqual({ cookies: [{ domain: 'shop.test' }] });
  });

  test('has no hidden history entry, and still points at the current one', () => {
    const entries = [BANK, 'chrome://newtab/', SHOP].map((url) => ({ url, userTypedURL: BANK }));
    expect(filterResult('Page.getNavigationHistory', { entries, currentIndex: 2 }, origins)).toEqual({
      entries: [{ url: SHOP, userTypedURL: SHOP }],
      currentIndex: 0,
    });
  });

  test("says where a listener is, and not what it does: it may be another extension's", () => {
    const place = { type: 'click', scriptId: '4', backendNodeId: 7 };
    const handler = { objectId: '1.2.3', description: `() => fetch('${BANK}')` };
    const listeners = [{ ...place, handler, originalHandler: handler }];
    expect(filterResult('DOMDebugger.getEventListeners', { listeners }, origins)).toEqual({ listeners: [place] });
  });
});

describe('the events of a tab', () => {
  function watch(currentOrigins = () => origins) {
    const events = new EventFilter(currentOrigins);
    events.mainFrameId = 'main';
    const pass = (method, params) => events.filter({ method, params });
    const context = (id, origin, auxData) =>
      pass('Runtime.executionContextCreated', { context: { id, origin, auxData } });
    const mayName = (params) => refusalOf(() => events.shown.check(params, undefined, currentOrigins())) === 'allowed';
    return { events, pass, context, mayName };
  }

  test('stop from a hidden commit until the next allowed one', () => {
    const { pass } = watch();
    expect(pass('Page.frameNavigated', { frame: { url: BANK } })).toBeUndefined();
    expect(pass('Page.javascriptDialogOpening', { message: 'Balance' })).toBeUndefined();
    expect(pass('Page.frameNavigated', { frame: { url: SHOP } })).toBeDefined();
    expect(pass('Page.javascriptDialogOpening', { message: 'Hello' })).toBeDefined();
  });

  test.each(['https://bank.test', 'chrome-extension://id', 'file://'])(
    'stop at a blank page whose origin is %s',
    (origin) => {
      const { events, pass, context } = watch();
      pass('Page.frameNavigated', { frame: { url: 'about:blank' } });
      expect(context(1, origin, { isDefault: true, frameId: 'main' })).toBeUndefined();
      expect(events).toMatchObject({ showsHidden: true, showsHiddenFrame: false });
    },
  );

  test("leave out another extension's content script, which no command can name", () => {
    const { events, pass, context, mayName } = watch();
    expect(context(1, 'https://shop.test', { isDefault: true })).toBeDefined();
    expect(context(2, 'chrome-extension://vault', { isDefault: false })).toBeUndefined();
    expect(pass('Runtime.consoleAPICalled', { executionContextId: 2 })).toBeUndefined();
    expect(events.showsHidden).toBe(false);
    expect([{ contextId: 1 }, { objectId: '-7.1.5' }].map(mayName)).toEqual([true, true]);
    expect([{ contextId: 2 }, { objectId: '-7.2.5' }, { executionContextId: 3 }].map(mayName)).toEqual([
      false,
      false,
      false,
    ]);
  });

  test('end a request that is redirected to a hidden origin, without saying where', () => {
    const { pass, mayName } = watch();
    pass('Network.requestWillBeSent', { requestId: '1', request: { url: SHOP } });
    expect(mayName({ requestId: '1' })).toBe(true);
    const rest = [
      pass('Network.responseReceivedExtraInfo', {
        requestId: '1',
        headers: { Location: '//bank.test/', age: '1' },
        headersText: BANK,
      }),
      pass('Network.requestWillBeSent', { requestId: '1', request: { url: BANK } }),
    ];
    expect(rest).toMatchObject([{ params: { headers: { age: '1' } } }, { method: 'Network.loadingFailed' }]);
    expect(JSON.stringify(rest)).not.toContain('bank');
    expect(mayName({ requestId: '1' })).toBe(false);
  });

  test('name no hidden referrer, and no paused request to a hidden origin', () => {
    const { pass, mayName } = watch();
    const paused = pass('Fetch.requestPaused', { requestId: 'a', request: { url: SHOP, headers: { Referer: BANK } } });
    expect(paused.params.request).toEqual({ url: SHOP, headers: {} });
    expect(pass('Fetch.requestPaused', { requestId: 'b', request: { url: BANK } })).toBeUndefined();
    expect([{ requestId: 'a' }, { requestId: 'b' }].map(mayName)).toEqual([true, false]);
  });

  test('do not keep a body within reach once its origin is hidden', () => {
    let current = origins;
    const { pass, mayName } = watch(() => current);
    pass('Network.requestWillBeSent', { requestId: '1', request: { url: SHOP } });
    current = new OriginMatcher(['shop.test']);
    expect(mayName({ requestId: '1' })).toBe(false);
  });
});
