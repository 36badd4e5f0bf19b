// The tree as it is drawn, through shadow roots and slots. The other scripts of this folder import it.
import { childrenOf, parentOf } from '../snapshot/sight.page.ts';

/** Anything smaller is there for screen readers, or to take the focus. */
export const MIN_SIDE = 3;

export interface Point {
  x: number;
  y: number;
}

/** The element, then all that is around it, from the inside out. */
export function around(element: Element | undefined): Element[] {
  const chain: Element[] = [];
  for (let at = element ?? null; at; at = parentOf(at)) chain.push(at);
  return chain;
}

/** All that is inside the element, in order. */
export function inside(element: Element, found: Element[] = []): Element[] {
  for (const child of childrenOf(element)) {
    if (!(child instanceof Element)) continue;
    found.push(child);
    inside(child, found);
  }
  return found;
}

export function isShown(element: Element, leastSide = 0): boolean {
  const { width, height } = element.getBoundingClientRect();
  return Math.min(width, height) > leastSide && element.checkVisibility({ visibilityProperty: true });
}

export function isDisabled(element: Element): boolean {
  return element.matches(':disabled') || around(element).some(({ ariaDisabled }) => ariaDisabled === 'true');
}

/** What a click at this point of the frame would land on. */
export function elementAt({ x, y }: Point): Element | undefined {
  let hit = document.elementFromPoint(x, y) ?? undefined;
  for (;;) {
    // Over text that is slotted, the first answer is the host again.
    const root = hit?.shadowRoot;
    const inner =
      root &&
      [root.elementFromPoint(x, y), ...root.elementsFromPoint(x, y)].find((each) => each?.getRootNode() === root);
    if (!inner) return hit;
    hit = inner;
  }
}

export function middleOf({ x, y, width, height }: DOMRect): Point {
  return { x: x + width / 2, y: y + height / 2 };
}

export function isInView({ x, y }: Point): boolean {
  return x >= 0 && y >= 0 && x < innerWidth && y < innerHeight;
}

/** The pieces of text that are drawn in an element, without those of `skipped` elements. No field's value is one. */
export function textsIn(element: Element, skipped?: (inner: Element) => boolean): string[] {
  return childrenOf(element).flatMap((child) => {
    if (child instanceof Text) return oneLine(child.data) || [];
    if (!(child instanceof Element) || child.matches('textarea, select') || skipped?.(child)) return [];
    const isDrawn =
      child.checkVisibility({ visibilityProperty: true }) || getComputedStyle(child).display === 'contents';
    return isDrawn ? textsIn(child, skipped) : [];
  });
}

export function oneLine(text: string): string {
  return text
    .replace(/[\u200b\u00ad]/g, '')
    .replace(/\s+/g, ' ')
    .trim();
}

export function holds({ left, right, top, bottom }: DOMRect, { x, y }: Point): boolean {
  return x >= left && x <= right && y >= top && y <= bottom;
}
