// Brings the ends of a drag into view, and tells whether the drag changed the document.

import { elementAt, holds, middleOf, type Point } from '../dom/drawn.page.ts';
import { around, childrenOf, inside } from '../dom/tree.page.ts';

/** Where a page keeps the place and the size of what is dragged. Classes change for a mere hover. */
const TELLING = /^(?:style|transform|d|points|c?[xy][12]?|width|height|aria-(?:valuenow|selected)|data-[xy])$/;
/** What happens inside these leaves no trace in this document. */
const OPAQUE = 'canvas, iframe, embed, object';
const EDGE = 40;

/** Once the bridge has scrolled by itself, the offsets say nothing of the drag. */
let before: { content: number; offsets: string | undefined } | undefined;

/** An end near the edge may lie under a bar, or make the page scroll for as long as the pointer is there. */
export function bringClear(element: Element): void {
  const middle = middleOf(element.getBoundingClientRect());
  const isInner = middle.y > EDGE && middle.y < innerHeight - EDGE;
  if (!isInner || !around(elementAt(middle)).includes(element)) bringToMiddle(element);
}

export function bringToMiddle(element: Element, position?: Point): void {
  if (before) before.offsets = undefined;
  element.scrollIntoView({ block: 'center', inline: 'center', behavior: 'instant' });
  if (!position) return;
  // The element may be larger than what shows it.
  for (const pane of around(element).slice(1)) {
    const box = element.getBoundingClientRect();
    const point = { x: box.x + position.x, y: box.y + position.y };
    const view =
      pane === document.scrollingElement ? new DOMRect(0, 0, innerWidth, innerHeight) : pane.getBoundingClientRect();
    if (holds(view, point)) continue;
    pane.scrollBy({ left: point.x - middleOf(view).x, top: point.y - middleOf(view).y, behavior: 'instant' });
  }
}

export function remember(element: Element, point?: Point): void {
  const grasped = (point && elementAt(point)) ?? element;
  const isOpaque = grasped.matches(OPAQUE) || (!point && inside(grasped).some((each) => each.matches(OPAQUE)));
  before = isOpaque ? undefined : fingerprint();
}

export function isUnchanged(): boolean {
  const { content, offsets } = fingerprint();
  return before?.content === content && (before.offsets ?? offsets) === offsets;
}

function fingerprint() {
  let hash = 0;
  let offsets = '';
  const add = (text: string) => {
    for (let index = 0; index < text.length; index++) hash = (Math.imul(hash, 31) + text.charCodeAt(index)) | 0;
  };
  const visit = (node: Node) => {
    if (node instanceof Text) add(node.data);
    if (!(node instanceof Element) || node.matches('script, style')) return;
    add(`<${node.id}`);
    const isScrolledPane = node !== document.scrollingElement && (node.scrollLeft || node.scrollTop);
    if (isScrolledPane) offsets += `${node.scrollLeft},${node.scrollTop} `;
    for (const { name, value } of node.attributes) if (TELLING.test(name)) add(value);
    if (node instanceof HTMLInputElement || node instanceof HTMLTextAreaElement) add(node.value);
    childrenOf(node).forEach(visit);
    add('>');
  };
  visit(document.documentElement);
  return { content: hash, offsets };
}
