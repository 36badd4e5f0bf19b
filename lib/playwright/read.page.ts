// Reads what a page shows. It runs in the isolated world, where a secret field's value reads as masked.
import type { RowQuery } from './page-queries.ts';

export function frameText(): string {
  return innerWidth && document.documentElement ? text(document.body ?? document.documentElement) : '';
}

export function text(root: Element): string {
  return textOf(root, holdersOfShadows(root))
    .split('\n')
    .map((line) => line.trimEnd())
    .join('\n')
    .replace(/\n{3,}/g, '\n\n')
    .trim();
}

/** Each visible match: its fields if any are asked for, its cells if it is a table's row, or else its text. */
export function rows(root: Element, { selector, fields }: RowQuery): unknown[] {
  return find(root, selector).map((row) => {
    if (!fields.length)
      return row instanceof HTMLTableRowElement ? [...row.cells].filter(isShown).map(text) : text(row);
    const values = fields.map(([name, within, attribute]) => {
      const element = within ? find(row, within)[0] : row;
      return [name, element ? (attribute ? attributeOf(element, attribute) : text(element)) : null];
    });
    return Object.fromEntries(values);
  });
}

export function pageRows(query: RowQuery): unknown[] {
  return rows(document.documentElement, query);
}

function attributeOf(element: Element, name: string): string | null {
  const value = element.getAttribute(name);
  const isAddress = value !== null && (name === 'href' || name === 'src') && URL.canParse(value, element.baseURI);
  return isAddress ? new URL(value, element.baseURI).href : value;
}

function find(root: Element, selector: string): Element[] {
  const roots = [root, ...shadowRootsIn(root)];
  return roots.flatMap((each) => [...each.querySelectorAll(selector)]).filter(isShown);
}

function shadowRootsIn(root: Element | ShadowRoot): ShadowRoot[] {
  return [...(root instanceof Element ? [root] : []), ...root.querySelectorAll('*')].flatMap(({ shadowRoot }) =>
    shadowRoot ? [shadowRoot, ...shadowRootsIn(shadowRoot)] : [],
  );
}

/** `innerText` sees neither into a shadow tree nor into a slot, so the elements around those are read child by child. */
function holdersOfShadows(root: Element): Set<Element> {
  const holders = new Set<Element>();
  const slotsIn = (tree: Element | ShadowRoot) => [...tree.querySelectorAll('slot')];
  for (const start of [...slotsIn(root), ...shadowRootsIn(root).flatMap((tree) => [tree.host, ...slotsIn(tree)])]) {
    for (let at: Element | null = start; at && !holders.has(at); at = at.parentElement) holders.add(at);
  }
  return holders;
}

function textOf(element: Element, holders: Set<Element>): string {
  if (!isShown(element)) return '';
  if (element.matches('input, textarea, select')) return (element as HTMLInputElement).value;
  // biome-ignore lint/performance/useDomNodeTextContent: only what is drawn may be read.
  if (!holders.has(element)) return element instanceof HTMLElement ? element.innerText : '';

  const children =
    element instanceof HTMLSlotElement
      ? element.assignedNodes({ flatten: true })
      : (element.shadowRoot ?? element).childNodes;
  const texts = [...children].map((child) => {
    if (child instanceof Text) return child.data.replace(/\s+/g, ' ');
    if (!(child instanceof Element)) return '';
    const inside = textOf(child, holders);
    return !inside || /^inline|^contents/.test(getComputedStyle(child).display) ? inside : `\n${inside}\n`;
  });
  return texts.join('');
}

/** Of an element that is not drawn, `innerText` gives the source text, scripts included. */
function isShown(element: Element): boolean {
  if (getComputedStyle(element).display !== 'contents') return element.checkVisibility({ visibilityProperty: true });
  const parent = element.parentElement ?? (element.getRootNode() as ShadowRoot).host;
  return !parent || isShown(parent);
}
