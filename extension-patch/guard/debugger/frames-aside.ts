/**
 * These two run in each document of a tab, in the extension's isolated world, so they can use nothing from outside.
 * Where it can be, another extension's frame is blanked and hidden without a change to the DOM. Its owner then has
 * nothing to react to, and still has its frame afterwards.
 */

export interface FramesReport {
  /** Another frame has come in the place of one that was set aside. */
  returned: boolean;
  /** An element is the active one in a page that has no focus, and so hears `focus` whenever the page gets it. */
  awaitsFocus: boolean;
}

/** What a document remembers between the two. */
interface Aside {
  undo: Map<Element, () => void>;
  putBack(): void;
  timer: ReturnType<typeof setTimeout>;
}

type World = typeof globalThis & { framesAside?: Aside };

/** `byForce` takes the frames out, and with them those that were sent elsewhere by script and so name no source. */
export async function setFramesAside(byForce: boolean): Promise<FramesReport> {
  const BLANK_MS = 500;
  /** In case the worker is stopped before it asks for them back. */
  const AT_MOST_MS = 300_000;

  const undo = (globalThis as World).framesAside?.undo ?? new Map<Element, () => void>();
  const shadowOf = (element: Element) => element instanceof HTMLElement && chrome.dom.openOrClosedShadowRoot(element);
  const sourceOf = (frame: Element) => frame.getAttribute(frame instanceof HTMLObjectElement ? 'data' : 'src') ?? '';
  const isExtensions = (frame: Element) => sourceOf(frame).startsWith('chrome-extension:');

  function allFrames(root: ParentNode = document): Element[] {
    return [...root.querySelectorAll('*')].flatMap((element) => {
      const shadow = shadowOf(element);
      if (shadow) return allFrames(shadow);
      return element.matches('iframe, embed, object') ? [element] : [];
    });
  }

  /** The element, and those around it that hold nothing else. Any of them could cover the next field. */
  function withWrappers(element: Element): Element[] {
    const parent = element.parentNode instanceof ShadowRoot ? element.parentNode.host : element.parentElement;
    if (!parent || parent.matches('html, body')) return [element];
    const contents = [...parent.childNodes, ...((shadowOf(parent) || undefined)?.childNodes ?? [])];
    const isContent = (node: Node) =>
      node instanceof Element ? node !== element && !node.matches('style, link') : node.textContent?.trim();
    return contents.some(isContent) ? [element] : [element, ...withWrappers(parent)];
  }

  /** Gives false where an important style outranks the animation. */
  function hide(frame: HTMLIFrameElement): boolean {
    const animations = withWrappers(frame).map((each) => each.animate({ visibility: 'hidden' }, { fill: 'forwards' }));
    undo.set(frame, () => {
      for (const animation of animations) animation.cancel();
      if (isExtensions(frame)) frame.contentWindow?.location.replace(frame.src);
    });
    return getComputedStyle(frame).visibility !== 'visible';
  }

  function blank(frame: HTMLIFrameElement): Promise<unknown> {
    frame.contentWindow?.location.replace('about:blank');
    return new Promise((resolve) => {
      frame.addEventListener('load', resolve, { once: true });
      setTimeout(resolve, BLANK_MS);
    });
  }

  function takeOut(frame: Element): void {
    const { parentNode: parent, nextSibling: next } = frame;
    const show = undo.get(frame);
    frame.remove();
    undo.set(frame, () => {
      show?.();
      const isReplaced = [...(parent?.children ?? [])].some((other) => isExtensions(other) && !undo.has(other));
      if (!frame.parentNode && !isReplaced) parent?.insertBefore(frame, next?.parentNode === parent ? next : null);
    });
  }

  const blanking = allFrames().flatMap((frame) => {
    if (!(frame instanceof HTMLIFrameElement)) {
      if (isExtensions(frame)) takeOut(frame);
    } else if (isExtensions(frame)) {
      if (!byForce && (undo.has(frame) || hide(frame))) return blank(frame);
      takeOut(frame);
    } else if (!/^(?:$|(?:https?|about|data|blob|javascript):)/.test(frame.src)) {
      // This one is the page's own. To load it again would call the other program again.
      frame.src = 'about:blank';
    } else if (byForce && !frame.src && !frame.srcdoc && !frame.contentDocument && !frame.hasAttribute('sandbox')) {
      takeOut(frame);
    }
    return [];
  });

  if (undo.size) {
    const putBack = () => {
      clearTimeout((globalThis as World).framesAside?.timer);
      delete (globalThis as World).framesAside;
      for (const restore of undo.values()) restore();
    };
    clearTimeout((globalThis as World).framesAside?.timer);
    (globalThis as World).framesAside = { undo, putBack, timer: setTimeout(putBack, AT_MOST_MS) };
  }
  await Promise.all(blanking);
  return {
    returned: undo.size > 0 && allFrames().some((frame) => isExtensions(frame) && !undo.has(frame)),
    awaitsFocus: window === top && !document.hasFocus() && document.activeElement !== document.body,
  };
}

export function bringFramesBack(): void {
  (globalThis as World).framesAside?.putBack();
}
