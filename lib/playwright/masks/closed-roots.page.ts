// Makes a page's closed shadow roots read as open ones in the isolated world. Only the debugger can find them, so the
// bridge hands them in: closed-roots.ts has the steps.
import type { Listeners } from '../page-queries.ts';

interface Closed {
  root: ShadowRoot;
  /** A `likely` root is open until it changes, and is then judged again. A `doubtful` one is shut, and judged each time. */
  owner: 'page' | 'likely' | 'doubtful' | 'extension';
  needsJudging: boolean;
}

declare global {
  var closedRoots: typeof CLOSED_ROOTS;
}

/** Besides custom elements, only these can have a shadow root. */
const HOSTS = /^(?:article|aside|blockquote|body|div|footer|h[1-6]|header|main|nav|p|section|span)$|-/;
const EXTENSION_FILES = ['src', 'href', 'data'].map((name) => `[${name}^="chrome-extension:"]`).join();

const realRoot = Object.getOwnPropertyDescriptor(Element.prototype, 'shadowRoot')?.get;
const closed = new WeakMap<Element, Closed>();
const CLOSED_ROOTS = { possibleHosts, adopt, judge, isDoubtful, allTrees };
let onRoot: (root: ShadowRoot) => void;

/** Other scripts reach this one through the global `closedRoots`, since each is compiled with a copy of its own. */
export function openClosedRoots(listener: typeof onRoot): void {
  onRoot = listener;
  Object.defineProperty(Element.prototype, 'shadowRoot', {
    get(this: Element) {
      return realRoot?.call(this) ?? openedRootOf(this);
    },
  });
  for (const { prototype } of [Element, Text]) {
    const realSlot = Object.getOwnPropertyDescriptor(prototype, 'assignedSlot')?.get;
    Object.defineProperty(prototype, 'assignedSlot', {
      get(this: Element | Text) {
        return realSlot?.call(this) ?? closedSlotOf(this);
      },
    });
  }
  globalThis.closedRoots = CLOSED_ROOTS;
}

/** The elements to ask the debugger about: in these roots, or else in the whole document. */
function possibleHosts(...roots: ShadowRoot[]): Element[] {
  const hosts: Element[] = [];
  const trees: ParentNode[] = roots.length ? roots : [document];
  for (const tree of trees) {
    for (const element of tree.querySelectorAll('*')) {
      if (!HOSTS.test(element.localName)) continue;
      const known = closed.get(element);
      const root = known?.root ?? realRoot?.call(element);
      if (!root || known?.needsJudging) hosts.push(element);
      else trees.push(root);
    }
  }
  return hosts;
}

/** Gives, for each root, whether `judge` needs to know who listens in it. */
function adopt(...roots: ShadowRoot[]): boolean[] {
  return roots.map((root) => (closed.get(root.host) ?? remember(root)).needsJudging);
}

function remember(root: ShadowRoot): Closed {
  const { host } = root;
  // Pages put nothing beside their body, and an extension's own world cannot define an element.
  const isExtensions = host.parentNode === document.documentElement && host !== document.body;
  const isPages = host.localName.includes('-') && host.matches(':defined');
  const known: Closed = { root, owner: isPages ? 'page' : 'doubtful', needsJudging: !isPages };
  const review = () => {
    if (isExtensions || holdsExtensionFile(root)) Object.assign(known, { owner: 'extension', needsJudging: false });
    else if (known.owner === 'likely') known.needsJudging = true;
  };
  review();
  new MutationObserver(review).observe(root, { subtree: true, childList: true });
  closed.set(host, known);
  onRoot(root);
  return known;
}

/** Nothing says who made a root. But only its maker can reach into it, so whoever listens there owns it. */
function judge(listeners: (Listeners | null)[], ...roots: ShadowRoot[]): void {
  for (const [index, root] of roots.entries()) {
    const known = closed.get(root.host);
    if (!known?.needsJudging) continue;
    const heard = listeners[index];
    known.owner = heard === 'page' ? 'page' : heard === 'nobody' && !floatsOverPage(root) ? 'likely' : 'doubtful';
    // A question that the guard refused is not asked again.
    known.needsJudging = known.owner === 'doubtful' && heard !== null;
  }
}

/** Whether the element shows something in a root that stays shut, though it may be the page's. */
function isDoubtful(host: Element): boolean {
  const known = closed.get(host);
  return known?.owner === 'doubtful' && [...known.root.children].some((child) => child.checkVisibility());
}

/** The document and every shadow root that is known in it, whoever owns that. */
function allTrees(): ParentNode[] {
  const trees: ParentNode[] = [document];
  for (const tree of trees) {
    for (const element of tree.querySelectorAll('*')) {
      const root = realRoot?.call(element) ?? closed.get(element)?.root;
      if (root) trees.push(root);
    }
  }
  return trees;
}

function openedRootOf(host: Element | null): ShadowRoot | null {
  const known = host && closed.get(host);
  return known?.owner === 'page' || known?.owner === 'likely' ? known.root : null;
}

function closedSlotOf(node: Element | Text): HTMLSlotElement | null {
  const root = openedRootOf(node.parentElement);
  if (!root) return null;
  const name = node instanceof Element ? node.slot : '';
  const takes = (slot: HTMLSlotElement) =>
    root.slotAssignment === 'manual' ? slot.assignedNodes().includes(node) : slot.name === name;
  return [...root.querySelectorAll('slot')].find(takes) ?? null;
}

function holdsExtensionFile(root: ShadowRoot): boolean {
  const styles = [...root.querySelectorAll('style')];
  return (
    !!root.querySelector(EXTENSION_FILES) || styles.some((each) => each.textContent?.includes('chrome-extension:'))
  );
}

/** As a menu or a bar that an extension has added to the body does. */
function floatsOverPage({ host, children }: ShadowRoot): boolean {
  const floats = (element: Element) => /fixed|absolute/.test(getComputedStyle(element).position);
  return host.parentNode === document.body && [host, ...children].some(floats);
}
