import { MASK } from '../../policy/masks/names.ts';
import type { Acting, Action } from '../actions/acting.ts';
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
  const { part } = editable.traits;
  const stretch = onlyPlaceOf(old, whole, acting.secretFields.asShown(whole), typeof part === 'string' ? null : part);

  if (text !== undefined) {
    refuseUnmasking(acting, whole, whole.slice(0, stretch[0]) + text + whole.slice(stretch[1]));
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
  for (const [start, end] of shownStretches(whole, shown)) {
    const piece = whole.slice(start, end);
    for (let at = piece.indexOf(old); at >= 0; at = piece.indexOf(old, at + 1)) places.push(start + at);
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

/** The stretches of the text between its masks. */
function shownStretches(whole: string, shown: string): Stretch[] {
  const stretches: Stretch[] = [];
  for (const piece of shown === whole ? [whole] : shown.split(MASK)) {
    const start = piece || !stretches.length ? whole.indexOf(piece, stretches.at(-1)?.[1]) : whole.length;
    if (start < 0) break;
    stretches.push([start, start + piece.length]);
  }
  return stretches;
}

/** A value is masked for the name before it, so an edit of that name would show it. */
function refuseUnmasking(acting: Acting, whole: string, edited: string): void {
  const [before, after] = [acting.secretFields.asShown(whole), acting.secretFields.asShown(edited)];
  const secrets = shownStretches(whole, before).map(([, end], index, all) =>
    whole.slice(end, all[index + 1]?.[0] ?? end),
  );
  if (!secrets.some((secret) => secret && after.includes(secret) && !before.includes(secret))) return;
  throw new Failure('That edit would uncover a masked value.', 'Leave the name before it as it is.', {
    code: 'not_permitted',
  });
}

function lineAt(text: string, at: number): number {
  return text.slice(0, at).split('\n').length;
}
