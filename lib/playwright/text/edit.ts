import { MASK } from '../../policy/masks/names.ts';
import type { Action } from '../actions/acting.ts';
import { Failure } from '../page-failures.ts';
import { Editable, type Stretch } from './editable.ts';
import { replaceText } from './replace-text.ts';

export const edit: Action<{ target: string; old: string; new?: string | undefined }> = async (acting, args) => {
  const [old, text] = [args.old.replace(/\r\n?/g, '\n'), args.new?.replace(/\r\n?/g, '\n')];
  const editable = await Editable.at(acting, await acting.find(args.target));
  if (!editable || ['picker', 'segments'].includes(editable.traits.kind)) {
    throw new Failure(
      'That element holds no text to edit.',
      'Name one text field or editor. For a date, use browser_type.',
    );
  }
  if (editable.traits.isSecret) {
    // Whether a piece is there would spell the secret out.
    throw new Failure('A secret field cannot be edited in part.', 'Use browser_type.', { code: 'not_permitted' });
  }
  await editable.focus();
  const before = await editable.read();
  const whole = before.text;
  if (whole === null) throw new Failure('This editor does not say what it holds.', 'Use keys, with browser_press_key.');
  const stretch = onlyPlaceOf(old, whole, acting.secretFields.asShown(whole), editable.traits.part);

  if (text !== undefined) {
    await replaceText(acting, editable, { before: { ...before, text: whole }, stretch, text });
    return acting.say(`Replaced, in line ${lineAt(whole, stretch[0])}.`);
  }
  let isSelected = false;
  await acting.settling(async () => {
    isSelected = await editable.select(whole, stretch);
  });
  if (!isSelected)
    throw new Failure('That piece could not be selected.', 'Unfold the lines that hold it, or give new.');
  acting.say(`Selected, in line ${lineAt(whole, stretch[0])}.`);
};

/** `shown` is the text with its masks. Only what the agent can read is searched, or guesses would spell a secret out. */
export function onlyPlaceOf(old: string, whole: string, shown: string, within: Stretch | null): Stretch {
  const places: number[] = [];
  let start = 0;
  for (const piece of shown === whole ? [whole] : shown.split(MASK)) {
    start = whole.indexOf(piece, start);
    if (start < 0) break;
    for (let at = piece.indexOf(old); at >= 0; at = piece.indexOf(old, at + 1)) places.push(start + at);
    start += piece.length;
  }
  const [first, ...others] = places.filter((at) => !within || (at >= within[0] && at + old.length <= within[1]));
  if (first === undefined) {
    const squeezed = (text: string) => text.replace(/\s+/g, ' ').trim();
    const hint =
      squeezed(shown).includes(squeezed(old)) && !old.includes(MASK) ? ' It is there with other white space.' : '';
    throw new Failure(
      `The text does not hold that piece.${hint}`,
      'Copy it exactly from browser_read, with this target.',
    );
  }
  if (!others.length) return [first, first + old.length];
  const lines = [...new Set([first, ...others].slice(0, 10).map((at) => lineAt(whole, at)))].join(', ');
  throw new Failure(
    `The text holds that piece ${others.length + 1} times, in line ${lines}.`,
    'Add the text around it to old and to new.',
  );
}

function lineAt(text: string, at: number): number {
  return text.slice(0, at).split('\n').length;
}
