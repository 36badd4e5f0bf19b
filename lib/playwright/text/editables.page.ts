// Finds what takes text in a page, and tells its kinds apart by how they are built.
import { around, inside } from '../dom/tree.page.ts';

/**
 * - `field`: an input or a textarea, whose value is its text.
 * - `picker`: an input whose value has a fixed format, such as a date.
 * - `rich`: editable content, whose text is in the document.
 * - `code`: an editor that keeps its text to itself, and draws only what is in view.
 * - `segments`: a date or a time in parts, each with a focus of its own.
 */
export type Kind = 'field' | 'picker' | 'rich' | 'code' | 'segments';

export interface Editable {
  kind: Kind;
  /** What takes the focus and the keys. */
  input: HTMLElement;
  /** What shows the text. */
  box: HTMLElement;
}

const TYPED_INTO = /^(?:text|email|number|password|search|tel|url)$/;
const PICKED = /^(?:date|time|datetime-local|month|week|range|color)$/;
const CANDIDATES = 'input, textarea, [contenteditable], [role=textbox]';
/** An editor's own input is at most this wide or high. */
const SLIVER_PX = 4;
/** How far above its lines, or its input, an editor's outer element can be. */
const EDITOR_DEPTH = 8;

/** The element itself, the field of its label, the editor that it is part of, or the one thing in it that takes text. */
export function editableAt(given: Element): Editable | undefined {
  const element = given instanceof HTMLLabelElement ? (given.control ?? given) : given;
  if (!(element instanceof HTMLElement)) return undefined;
  if (element.matches('[role=spinbutton]:not(input)')) return { kind: 'segments', input: element, box: element };
  const own = asEditable(element.isContentEditable ? hostOf(element) : element);
  // An editor may have a second input, for a screen reader or an input method.
  if (own?.kind === 'code') return editablesIn(own.box).find(({ box }) => box === own.box) ?? own;
  if (own && !segmentsIn(element).length) return own;
  const [segment] = segmentsIn(element);
  if (segment) return { kind: 'segments', input: segment, box: element };
  const held = editablesIn(element);
  return held.length === 1 ? held[0] : held.length ? undefined : editorAround(element);
}

/** Those that are drawn, in shadow roots too. An editor counts once, whatever else it has that takes text. */
export function editablesIn(root: Element): Editable[] {
  const found = inside(root)
    .filter((each): each is HTMLElement => each instanceof HTMLElement && each.matches(CANDIDATES))
    .filter((each) => each.checkVisibility() && each.ariaHidden !== 'true' && !each.parentElement?.isContentEditable)
    .flatMap((each) => asEditable(each) ?? []);
  const editors = found.filter(({ kind }) => kind === 'code');
  return found.filter((each) => !editors.some((editor) => editor !== each && isPartOf(each, editor, editors)));
}

export function segmentsIn(box: Element): HTMLElement[] {
  return [box, ...inside(box)].filter(
    (each): each is HTMLElement => each instanceof HTMLElement && each.matches('[role=spinbutton]:not(input)'),
  );
}

/** Whether an editor takes its keys in an element that does not hold its text. */
export function isApart(input: HTMLElement): boolean {
  return input instanceof HTMLTextAreaElement ? isSliver(input) : Boolean(Reflect.get(input, 'editContext'));
}

function asEditable(input: HTMLElement): Editable | undefined {
  if (input instanceof HTMLInputElement) {
    const kind = TYPED_INTO.test(input.type) ? 'field' : PICKED.test(input.type) ? 'picker' : undefined;
    return kind && { kind, input, box: input };
  }
  const box = isApart(input) && boxOfEditor(input);
  if (box) return { kind: 'code', input, box };
  if (input instanceof HTMLTextAreaElement) return { kind: 'field', input, box: input };
  const { fontFamily, whiteSpace } = getComputedStyle(input);
  const isCode = whiteSpace !== 'normal' && (/mono/i.test(fontFamily) || input.matches('.cm-content'));
  // A code editor that is read-only keeps its role.
  if (isCode && (input.isContentEditable || input.role === 'textbox')) {
    return { kind: 'code', input, box: input.closest<HTMLElement>('.cm-scroller') ?? input };
  }
  return input.isContentEditable ? { kind: 'rich', input, box: input } : undefined;
}

function isPartOf(part: Editable, editor: Editable, editors: Editable[]): boolean {
  if (!editor.box.contains(part.input)) return false;
  return part.kind !== 'code' || (part.box === editor.box && editors.indexOf(editor) < editors.indexOf(part));
}

/** Most code editors take keys in a textarea that cannot be seen, and draw the text beside it. */
function isSliver(input: HTMLElement): boolean {
  const isThin = ({ offsetWidth, offsetHeight }: HTMLElement) => Math.min(offsetWidth, offsetHeight) <= SLIVER_PX;
  const { parentElement: holder } = input;
  const { zIndex, position } = getComputedStyle(input);
  if (!input.checkVisibility()) return false;
  if (isThin(input) || (position === 'absolute' && Number(zIndex) < 0)) return true;
  return holder !== null && isThin(holder) && getComputedStyle(holder).overflow === 'hidden';
}

/** The nearest element, from the input outwards, that has a size and lines of its own. */
function boxOfEditor(input: HTMLElement): HTMLElement | undefined {
  for (const at of around(input).slice(0, EDITOR_DEPTH)) {
    const holdsMore = [...at.children].some((child) => !child.contains(input));
    if (holdsMore && at instanceof HTMLElement && Math.min(at.offsetWidth, at.offsetHeight) > SLIVER_PX) return at;
  }
  return input instanceof HTMLTextAreaElement ? undefined : input;
}

function editorAround(element: Element): Editable | undefined {
  // Neither the body nor the root is an editor's own.
  for (const at of around(element).slice(1, -2).slice(0, EDITOR_DEPTH)) {
    const editor = editablesIn(at).find(({ kind, box }) => kind === 'code' && box.contains(element));
    if (editor) return editor;
  }
  return undefined;
}

function hostOf(element: HTMLElement): HTMLElement {
  const { parentElement: parent } = element;
  if (element.matches('input, textarea, body')) return element;
  return parent?.isContentEditable ? hostOf(parent) : element;
}
