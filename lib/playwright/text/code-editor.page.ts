// A code editor draws only the lines in view, and has no value to read. But every one answers the keys that select, and
// says what is selected when it hears of a copy. These events are made here, so the browser does nothing about them,
// and the person's clipboard is never touched.
import { focusedElement } from '../dom/tree.page.ts';
import { type Editable, isApart } from './editables.page.ts';
import { announceSelection, richTextOf, selectContents, selectStretch } from './rich-text.page.ts';

/** In a terminal, and in an editor's Vim mode, the key that selects all is a command. */
const TAKES_COMMANDS = '.xterm, x-screen, .cm-fat-cursor, .normal-mode, .cursor-block-style';
const KEY_CODES: Record<string, number> = {
  PageDown: 34,
  Home: 36,
  ArrowLeft: 37,
  ArrowUp: 38,
  ArrowRight: 39,
  ArrowDown: 40,
  a: 65,
  z: 90,
};
const IS_MAC = navigator.platform.startsWith('Mac');
const MOST_ROUNDS = 60;
const LEAST_LINE_PX = 12;

/** Gives null for an editor that does not say. It leaves the focus where it was, and the caret at the end. */
export async function codeTextOf(editor: Editable): Promise<string | null> {
  if (isAllDrawn(editor)) return richTextOf(editor.input).text;
  const focused = focusedElement();
  const text = (await selectAll(editor)) ? copied(editor) : null;
  if (text !== null) await collapse(editor, 'end');
  if (focused instanceof HTMLElement && focused !== editor.input) {
    editor.input.blur();
    focused.focus({ preventScroll: true });
  }
  return text;
}

export async function selectAll({ input, box }: Editable): Promise<boolean> {
  const isContent = !isApart(input);
  if (!isContent && (box.closest(TAKES_COMMANDS) || box.querySelector(TAKES_COMMANDS))) return false;
  input.focus({ preventScroll: true });
  await nextTask();
  if (isContent) selectContents(input);
  const isSelected = isContent || press(input, 'a', { command: true });
  await nextTask();
  return isSelected;
}

/** Gives whether exactly that stretch is selected. Folded lines, say, can keep the caret from it. */
export async function selectCode(editor: Editable, whole: string, start: number, end: number): Promise<boolean> {
  if (isAllDrawn(editor)) {
    selectStretch(editor.input, start, end);
    return true;
  }
  if (!(await selectAll(editor))) return false;
  await collapse(editor, 'start');
  const textBeforeCaret = async () => {
    press(editor.input, IS_MAC ? 'ArrowUp' : 'Home', { command: true, shift: true });
    await nextTask();
    const text = copied(editor);
    await collapse(editor, 'end');
    return text;
  };
  return (
    (await moveOver(editor, whole.slice(0, start), { shift: false, measure: textBeforeCaret })) &&
    moveOver(editor, whole.slice(start, end), { shift: true, measure: () => copied(editor) })
  );
}

/** Gives whether the page took the key. */
export function press(input: Element, key: string, { command = false, shift = false } = {}): boolean {
  const init = {
    key,
    code: key.length === 1 ? `Key${key.toUpperCase()}` : key,
    keyCode: KEY_CODES[key] ?? 0,
    ctrlKey: command && !IS_MAC,
    metaKey: command && IS_MAC,
    shiftKey: shift,
    bubbles: true,
    cancelable: true,
    composed: true,
  };
  const isTaken = !input.dispatchEvent(new KeyboardEvent('keydown', init));
  input.dispatchEvent(new KeyboardEvent('keyup', init));
  return isTaken;
}

/** What stands for lines that are not drawn, or for anything else but text, cannot be edited. */
export function isAllDrawn({ input }: Editable): boolean {
  return !isApart(input) && !input.querySelector('[contenteditable=false], .cm-gap');
}

/** Wrapped lines and characters of several code points make each count of keys a guess, so each round measures. */
async function moveOver(
  editor: Editable,
  wanted: string,
  { shift, measure }: { shift: boolean; measure(): string | Promise<string> },
): Promise<boolean> {
  let passed = '';
  for (let round = 0; round < MOST_ROUNDS && passed !== wanted; round++) {
    const [key, times] = keysTowards(editor, passed, wanted);
    for (let count = 0; count < times; count++) press(editor.input, key, { shift });
    await nextTask();
    passed = await measure();
  }
  return passed === wanted;
}

function keysTowards({ box }: Editable, passed: string, wanted: string): [key: string, times: number] {
  const isShort = passed.length < wanted.length;
  const between = isShort ? wanted.slice(passed.length) : passed.slice(wanted.length);
  const lines = between.split('\n').length - 2;
  const pages = Math.floor(lines / Math.max(1, Math.min(box.offsetHeight, innerHeight) / LEAST_LINE_PX));
  if (isShort && pages > 0) return ['PageDown', pages];
  if (lines > 0) return [isShort ? 'ArrowDown' : 'ArrowUp', lines];
  // Half at a time, since one key can pass a whole indent.
  return [isShort ? 'ArrowRight' : 'ArrowLeft', Math.ceil([...new Intl.Segmenter().segment(between)].length / 2)];
}

async function collapse({ input }: Editable, to: 'start' | 'end'): Promise<void> {
  if (!press(input, to === 'start' ? 'ArrowLeft' : 'ArrowRight') && getSelection()?.rangeCount) {
    getSelection()?.[to === 'start' ? 'collapseToStart' : 'collapseToEnd']();
    announceSelection();
  }
  await nextTask();
}

function copied({ input }: Editable): string {
  const clipboardData = new DataTransfer();
  input.dispatchEvent(new ClipboardEvent('copy', { clipboardData, bubbles: true, cancelable: true, composed: true }));
  // With nothing selected, Monaco copies the line and a line break.
  if (clipboardData.getData('vscode-editor-data').includes('"isFromEmptySelection":true')) return '';
  // CodeMirror 5 puts the selection into its textarea, for the browser to copy.
  const left =
    input instanceof HTMLTextAreaElement
      ? input.value.slice(input.selectionStart, input.selectionEnd)
      : String(getSelection());
  const text = clipboardData.types.includes('text/plain') ? clipboardData.getData('text/plain') : left;
  return text.replaceAll('\r\n', '\n');
}

/** A timer would be slowed down in a background tab. */
function nextTask(): Promise<unknown> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = resolve;
    port2.postMessage(null);
  }).finally(() => port1.close());
}
