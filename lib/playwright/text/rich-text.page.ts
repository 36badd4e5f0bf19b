// The text of editable content, one line for each paragraph, and the way back from a place in it to the document.

/** A stretch of the text that stands in one node. A line break has one of no length, where the caret would stand. */
interface Run {
  at: number;
  length: number;
  node: Node;
  offset: number;
}

export interface RichText {
  text: string;
  runs: Run[];
}

/** Editors put these in their content to hold the caret or to show a hint. They are not text. */
const FILLERS = '[contenteditable=false]:is([aria-hidden=true], [data-slate-placeholder]), style, script';

export function richTextOf(root: Element): RichText {
  const runs: Run[] = [];
  let text = '';
  /** A break counts only once something follows it, and one at the end of a paragraph is that paragraph's own. */
  let owesBreak = false;
  let owedSpace: Omit<Run, 'at' | 'length'> | undefined;
  let isLineStart = true;

  const add = (piece: string, node: Node, offset: number) => {
    if (owesBreak) text += '\n';
    else if (owedSpace && piece) {
      runs.push({ ...owedSpace, at: text.length, length: 1 });
      text += ' ';
    }
    runs.push({ at: text.length, length: piece.length, node, offset });
    text += piece;
    [owesBreak, owedSpace, isLineStart] = [false, undefined, false];
  };
  const endLine = () => {
    [owesBreak, owedSpace, isLineStart] = [runs.length > 0, undefined, true];
  };
  const addText = (node: Text, parent: Element) => {
    const isExact = keepsSpace(parent);
    for (const { 0: piece, index } of node.data.matchAll(
      isExact ? /\n|\ufeff|[^\n\ufeff]+/g : /[ \t\r\n]+|\ufeff|[^ \t\r\n\ufeff]+/g,
    )) {
      if (isExact && piece === '\n') {
        add('', node, index);
        endLine();
      } else if (piece === '\ufeff') add('', node, index);
      else if (isExact) add(piece, node, index);
      // Where spaces collapse, the browser keeps those that were typed as no-break spaces.
      else if (/^[^ \t\r\n]/.test(piece)) add(piece.replaceAll('\u00a0', ' '), node, index);
      else if (!isLineStart) owedSpace ??= { node, offset: index };
    }
  };
  const visit = (parent: Element) => {
    for (const [index, child] of [...parent.childNodes].entries()) {
      if (child instanceof Text) addText(child, parent);
      if (!(child instanceof Element) || child.matches(FILLERS)) continue;
      const { display } = getComputedStyle(child);
      if (display === 'none') continue;
      const isBlock = !/^(?:inline|contents|ruby)/.test(display);
      if (child.localName === 'br') add('', parent, index);
      else {
        if (isBlock) endLine();
        visit(child);
        // It is drawn, and can be typed into, though it holds nothing.
        if (child.matches('td:empty, th:empty, li:empty')) add('', child, 0);
      }
      if (isBlock || child.localName === 'br') endLine();
    }
  };
  visit(root);
  return { text, runs };
}

export function keepsSpace(element: Element): boolean {
  return /^(?:preserve|break-spaces)$/.test(getComputedStyle(element).getPropertyValue('white-space-collapse'));
}

/** Where an element's own text stands in the whole. */
export function stretchOf({ runs }: RichText, element: Element): [number, number] | undefined {
  const own = runs.filter(({ node }) => element.contains(node));
  const [first, last] = [own[0], own.at(-1)];
  return first && last && [first.at, last.at + last.length];
}

export function selectStretch(root: Element, start: number, end: number): void {
  const { runs } = richTextOf(root);
  // A piece keeps the format of its own first and last characters, not that of their neighbours.
  const from = runs.findLast(({ at }) => at <= start);
  const to = start === end ? from : runs.find(({ at, length }) => at + length >= end);
  if (!from || !to) selectContents(root);
  else getSelection()?.setBaseAndExtent(from.node, from.offset + start - from.at, to.node, to.offset + end - to.at);
  announceSelection();
}

export function selectContents(root: Element): void {
  getSelection()?.selectAllChildren(root);
  announceSelection();
}

/** The browser would tell the editor only in a later task. */
export function announceSelection(): void {
  document.dispatchEvent(new Event('selectionchange'));
}
