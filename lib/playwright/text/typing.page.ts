// What typing and editing ask of a page. Each export takes the element that the agent named.

import { SECRET_PROBE } from '../../policy/secret-fields.ts';
import { around, focusedElement } from '../dom/tree.page.ts';
import { codeTextOf, isAllDrawn, press, selectAll, selectCode } from './code-editor.page.ts';
import { type Editable, editableAt, segmentsIn } from './editables.page.ts';
import { announceSelection, keepsSpace, richTextOf, selectStretch, stretchOf } from './rich-text.page.ts';
import type { Holding, Pasted, Traits } from './text-queries.ts';

declare const secretFields: { realValueOf(field: Element): string };

/** An editor may replace the line that was named, so what was found for it is kept. */
const found = new WeakMap<Element, Editable | undefined>();
/** How far around a field a page shows what it has taken out of it, such as a tag. */
const NEARBY_LEVELS = 3;

/** Gives null for an element that takes no text. */
export function inspect(element: Element): Traits | null {
  const editable = editableAt(element);
  found.set(element, editable);
  if (!editable) return null;
  const { kind, input, box } = editable;
  const field = input as Partial<HTMLInputElement>;
  return {
    kind,
    type: input instanceof HTMLInputElement ? input.type : '',
    isShown: box.checkVisibility({ visibilityProperty: true }),
    isDisabled: input.matches(':disabled, [aria-disabled=true]'),
    isSecret: input.getAttribute(SECRET_PROBE) !== 'false',
    collapsesSpace: kind === 'rich' && !keepsSpace(input),
    maxLength: kind === 'field' ? (field.maxLength ?? -1) : -1,
    limits: { min: field.min ?? '', max: field.max ?? '', step: field.step ?? '' },
    part: partOf(editable, element),
    segments: kind === 'segments' ? segmentsIn(box).length : 0,
  };
}

/** Keys go wherever the focus is, so nothing is typed unless it has arrived. */
export function focus(element: Element, segment = 0): 'focused' | 'read-only' | 'refused' {
  const editable = editableOf(element);
  const input = editable?.kind === 'segments' ? segmentsIn(editable.box)[segment] : (editable?.input ?? element);
  if (!(input instanceof HTMLElement || input instanceof SVGElement)) return 'refused';
  if (!holdsFocus(input)) input.focus();
  // Some fields are read-only until they have the focus.
  if (editable && input.matches('[readonly], [aria-readonly=true]')) return 'read-only';
  return holdsFocus(input) ? 'focused' : 'refused';
}

/** A secret field's real value too: the bridge compares it, and never shows it. */
export async function read(element: Element): Promise<Holding> {
  const editable = editableOf(element);
  if (!editable?.input.isConnected) return { text: null, hasFocus: false, complaint: '', nearby: '' };
  const { kind, input } = editable;
  const surroundings = around(input)
    .slice(0, NEARBY_LEVELS + 1)
    .at(-1);
  return {
    text: await textOf(editable),
    hasFocus: holdsFocus(input),
    complaint: (input as Partial<HTMLInputElement>).validationMessage ?? '',
    nearby: kind === 'field' ? (surroundings?.textContent ?? '').slice(0, 20_000) : '',
  };
}

/** Selects a stretch of `whole`, which is the present text, or with no stretch everything. Gives whether it could. */
export async function select(element: Element, whole: string, stretch: [number, number] | null): Promise<boolean> {
  const editable = editableOf(element);
  if (!editable || focus(element) === 'refused') return false;
  const { kind, input } = editable;
  if (kind === 'code') return stretch ? selectCode(editable, whole, ...stretch) : selectAll(editable);
  if (input instanceof HTMLInputElement || input instanceof HTMLTextAreaElement) {
    // An email or a number field has no selection that a script can set.
    if (stretch && input.selectionStart === null) return false;
    if (stretch) input.setSelectionRange(...stretch);
    else input.select();
  } else if (stretch) selectStretch(input, ...stretch);
  // An editor's own command also takes in the outermost paragraphs, so that their format goes with them.
  else if (!press(input, 'a', { command: true })) document.execCommand('selectAll');
  announceSelection();
  return true;
}

/** Gives whether the page took the paste. `html` must have been cleaned. */
export function paste(element: Element, { text, html }: Pasted): boolean {
  const clipboardData = new DataTransfer();
  clipboardData.setData('text/plain', text);
  if (html) clipboardData.setData('text/html', html);
  const focused = focusedElement();
  const receiver =
    editableOf(element)?.input ??
    (focused && focused !== document.body && isNear(focused, element) ? focused : element);
  // While it has the focus, Monaco answers a paste by asking the person for their clipboard, and waits for that.
  const monaco = receiver.closest('.monaco-editor') && (receiver as HTMLElement);
  monaco?.blur();
  const event = new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true, composed: true });
  receiver.dispatchEvent(event);
  monaco?.focus();
  return event.defaultPrevented;
}

/** Rich-text editors drop blank lines and runs of spaces from plain text. They keep those of whole paragraphs. */
export function pasteParagraphs(element: Element, text: string): boolean {
  const html = asParagraphs(text, '');
  // ProseMirror keeps white space only in what it takes for its own. Another editor would store the mark.
  const isProseMirror = editableOf(element)?.input.matches('.ProseMirror');
  return paste(element, { text, html: isProseMirror ? html.replace('<p ', '<p data-pm-slice="1 1 []" ') : html });
}

/** What the browser itself does with a paste that the page leaves alone. */
export function insertHtml(_element: Element, html: string): boolean {
  return document.execCommand('insertHTML', false, html);
}

export function insertLines(element: Element, text: string): void {
  const input = editableOf(element)?.input;
  if (!(input instanceof HTMLTextAreaElement)) return void insertHtml(element, asParagraphs(text, '<br>'));
  input.setRangeText(text, input.selectionStart, input.selectionEnd, 'end');
  input.dispatchEvent(
    new InputEvent('input', { inputType: 'insertFromPaste', data: text, bubbles: true, composed: true }),
  );
}

export function undo(element: Element): void {
  const input = editableOf(element)?.input;
  if (input && !press(input, 'z', { command: true })) document.execCommand('undo');
}

/** What the picker would hold if it were given this value. It is tried on a copy, which the page does not see. */
export function tryValue(element: Element, value: string): string {
  const copy = document.createElement('input');
  const { type, min, max, step } = pickerOf(element);
  return Object.assign(copy, { type, min, max, step, value }).value;
}

export function setValue(element: Element, value: string): void {
  const input = pickerOf(element);
  input.value = value;
  input.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  input.dispatchEvent(new Event('change', { bubbles: true }));
}

function partOf(editable: Editable, element: Element): Traits['part'] {
  const { kind, input, box } = editable;
  if ((kind !== 'rich' && kind !== 'code') || element.contains(input) || !box.contains(element)) return 'all';
  if (input.contains(element) && (kind === 'rich' || isAllDrawn(editable)))
    return stretchOf(richTextOf(input), element) ?? 'unknown';
  // An editor's lines stand side by side, in layers that each cover all of it.
  const isLow = ({ height }: DOMRect) => height < 3 * Number.parseFloat(getComputedStyle(element).fontSize);
  const isLine = (each: Element) =>
    isLow(each.getBoundingClientRect()) && (each.previousElementSibling ?? each.nextElementSibling)?.textContent;
  return element.textContent && around(element).slice(0, around(element).indexOf(box)).some(isLine) ? 'unknown' : 'all';
}

function editableOf(element: Element): Editable | undefined {
  if (!found.has(element)) found.set(element, editableAt(element));
  return found.get(element);
}

function asParagraphs(text: string, blank: string): string {
  const lines = text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`).split('\n');
  return lines.map((line) => `<p style="white-space: pre-wrap">${line || blank}</p>`).join('');
}

function pickerOf(element: Element): HTMLInputElement {
  return editableOf(element)?.input as HTMLInputElement;
}

function textOf(editable: Editable): string | Promise<string | null> {
  const { kind, input, box } = editable;
  if (kind === 'code') return codeTextOf(editable);
  if (kind === 'rich') return richTextOf(input).text;
  if (kind !== 'segments') return secretFields.realValueOf(input);
  return segmentsIn(box)
    .map(({ textContent }) => (textContent ?? '').replace(/\p{Cf}/gu, '').trim())
    .join(' ');
}

function holdsFocus(element: Element): boolean {
  return around(focusedElement() ?? undefined).includes(element);
}

/** A grid takes its pastes in a field that cannot be seen. A field that can be is another target, and gets nothing. */
function isNear(focused: Element, element: Element): boolean {
  if (element.contains(focused)) return true;
  const { width, height } = focused.getBoundingClientRect();
  return Math.min(width, height) <= 4 || !focused.checkVisibility({ opacityProperty: true });
}
