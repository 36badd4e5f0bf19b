import type { CdpMethod } from '../protocol/requests/cdp.ts';
import type { Permission } from './access.ts';

type Domain<Method = CdpMethod> = Method extends `${infer Name}.${string}` ? Name : never;
type NameIn<Of extends string, Method = CdpMethod> = Method extends `${Of}.${infer Name}` ? Name : never;
/** A name that the protocol lacks does not compile. */
type Methods = { [Each in Domain]?: NameIn<Each>[] };

const INTERCEPTION: Methods['Fetch'] = [
  'continueRequest',
  'continueWithAuth',
  'disable',
  'enable',
  'failRequest',
  'fulfillRequest',
];

/** The debugger methods that a session may send, by the permission that opens them. Any other is refused. */
const METHODS: Partial<Record<Permission | 'always', Methods>> = {
  always: {
    DOM: ['describeNode', 'getBoxModel', 'getContentQuads', 'getFrameOwner', 'resolveNode', 'scrollIntoViewIfNeeded'],
    DOMDebugger: ['getEventListeners'],
    Emulation: ['clearDeviceMetricsOverride', 'setDeviceMetricsOverride', 'setEmulatedMedia'],
    Input: ['dispatchDragEvent', 'dispatchKeyEvent', 'dispatchMouseEvent', 'insertText', 'setInterceptDrags'],
    Inspector: ['enable'],
    Log: ['enable'],
    Network: ['enable', 'emulateNetworkConditions'],
    Page: [
      'addScriptToEvaluateOnNewDocument',
      'createIsolatedWorld',
      'enable',
      'getFrameTree',
      'getLayoutMetrics',
      'getNavigationHistory',
      'handleJavaScriptDialog',
      'navigate',
      'navigateToHistoryEntry',
      'reload',
      'removeScriptToEvaluateOnNewDocument',
      'setInterceptFileChooserDialog',
      'setLifecycleEventsEnabled',
      'stopLoading',
    ],
    Runtime: ['callFunctionOn', 'enable', 'evaluate', 'getProperties', 'releaseObject', 'runIfWaitingForDebugger'],
    Target: ['detachFromTarget', 'setAutoAttach'],
  },
  screenshots: {
    Emulation: ['setDefaultBackgroundColorOverride'],
    IO: ['close', 'read'],
    Page: ['captureScreenshot', 'printToPDF'],
  },
  files: { DOM: ['setFileInputFiles'] },
  network: { Network: ['getRequestPostData', 'getResponseBody'] },
  // Playwright reads an earlier site's storage from an empty page, which it serves itself.
  storage: {
    Fetch: INTERCEPTION,
    Network: ['deleteCookies', 'getCookies', 'setBypassServiceWorker', 'setCacheDisabled', 'setCookie', 'setCookies'],
    Storage: ['getCookies', 'setCookies'],
  },
  eval: { Fetch: INTERCEPTION, Network: ['setCacheDisabled'] },
  // What CDP clients send besides. None takes an address or a path, reads the clipboard or reaches past its tab.
  cdp: {
    Accessibility: ['getFullAXTree', 'queryAXTree'],
    DOM: ['focus', 'getAttributes', 'getDocument', 'getOuterHTML', 'querySelector', 'querySelectorAll', 'requestNode'],
    Emulation: ['setTouchEmulationEnabled', 'setUserAgentOverride'],
    Input: ['dispatchTouchEvent'],
    Network: ['setExtraHTTPHeaders', 'setUserAgentOverride'],
    Performance: ['disable', 'enable', 'getMetrics'],
    Runtime: ['addBinding', 'releaseObjectGroup', 'removeBinding'],
  },
};

const METHODS_OF = new Map(
  Object.entries(METHODS).map(([permission, domains]) => [
    permission,
    new Set(Object.entries(domains).flatMap(([domain, names]) => names.map((name) => `${domain}.${name}`))),
  ]),
);

export function allowsCdpMethod(method: string, permissions: readonly Permission[]): boolean {
  return ['always', ...permissions].some((permission) => METHODS_OF.get(permission)?.has(method));
}
