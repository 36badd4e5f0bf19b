/** Puts new text in place of old in a field or an editor, and holds the page to the result. */
import { MASK } from '../../policy/masks/names.ts';
import type { Acting } from '../actions/acting.ts';
import { Failure } from '../page-failures.ts';
import { type Editable, focusRefused, type Stretch, type Way } from './editable.ts';
import type { Holding } from './text-queries.ts';

const MOST_UNDOS = 8;

export interface Replacement {
  before: Holding & { text: string };
  stretch: Stretch;
  text: string;
  /** The way that the agent asked for, if any. */
  way?: 'keys' | 'paste' | undefined;
}

/** Gives what it holds afterwards. Where that is not what was asked, the agent is told, or the old text is put back. */
export async function replaceText(
  acting: Acting,
  editable: Editable,
  replacement: Replacement,
): Promise<string | null> {
  const { before, stretch, text } = replacement;
  const [head, tail] = [before.text.slice(0, stretch[0]), before.text.slice(stretch[1])];
  const wanted = head + text + tail;
  refuseUnfit(acting, editable, replacement, wanted);

  let now: Holding = before;
  let wasPasted = false;
  for (const way of waysFor(editable, replacement)) {
    const present = now.text ?? '';
    if (!present && !wanted) break;
    const isSelected = await editable.select(present, [head.length, present.length - tail.length]);
    // To write all of a rich text again would cost it its formats.
    if (!isSelected && (editable.traits.kind === 'rich' || !(await editable.select(present)))) throw focusRefused();
    wasPasted = await editable.put(way, { text: isSelected ? text : wanted });
    now = await editable.read();
    // Another way is tried only if this one's work can be told apart, and so be replaced.
    const isFramed = now.text?.startsWith(head) && now.text.slice(head.length).endsWith(tail);
    if (now.text === wanted || !isFramed || (now.text === present && wasPasted)) break;
  }

  if (now.text === null) acting.say('The text was entered, but the page replaced the field, so it was not read back.');
  else if (
    now.text !== wanted &&
    !excuse(acting, editable, { before, now: { ...now, text: now.text }, wanted, wasPasted })
  ) {
    throw await putBack(editable, before.text, now.text, wanted);
  }
  if (now.complaint && wanted) acting.say('The browser finds that value invalid:', now.complaint);
  return now.text;
}

/** A field gets one try, since its page may act on each input. An editor's next try replaces its last. */
function waysFor({ traits }: Editable, { way, text }: Replacement): Way[] {
  if (traits.kind === 'field') return [way ?? 'insert'];
  const usual: Way[] =
    traits.kind === 'code'
      ? ['paste', 'insert']
      : text.includes('\n')
        ? ['paste-paragraphs', 'paste', 'insert']
        : ['insert', 'paste-paragraphs', 'paste'];
  return [...new Set([...(way ? [way] : []), ...usual])];
}

function refuseUnfit(acting: Acting, { traits }: Editable, { before, text, way }: Replacement, wanted: string): void {
  if (
    text.includes(MASK) &&
    !before.text.includes(MASK) &&
    (traits.isSecret || acting.secretFields.asShown(before.text) !== before.text)
  ) {
    const remedy = 'Change only the pieces around it, with browser_edit.';
    throw new Failure(`The text holds ${MASK}, which would overwrite the secret that it stands for.`, remedy);
  }
  // A page may spread keys or a paste over several fields, as those for a one-time code do.
  if (way) return;
  if (traits.type && wanted.includes('\n')) {
    throw new Failure(
      'The field holds one line, and the text has several.',
      'Leave out the line breaks. To press Enter, use submit.',
    );
  }
  if (traits.maxLength >= 0 && wanted.length > traits.maxLength) {
    const remedy = 'Shorten it. If the page has a box for each character, use slowly.';
    throw new Failure(`The text has ${wanted.length} characters, and the field takes ${traits.maxLength}.`, remedy);
  }
  if (traits.type === 'number' && wanted && !/^\s*-?\d*\.?\d+(?:e[+-]?\d+)?\s*$/i.test(wanted)) {
    throw new Failure('The field takes a number.', 'Write it like 1234.5, with no unit and no separator of thousands.');
  }
}

interface Difference {
  before: Holding;
  now: Holding & { text: string };
  wanted: string;
  wasPasted: boolean;
}

/** Tells the agent of a difference by which nothing was lost, and gives false for any other. */
function excuse(acting: Acting, editable: Editable, { before, now, wanted, wasPasted }: Difference): boolean {
  const { kind } = editable.traits;
  // To compare a guess with it would spell it out.
  const isOldSecret = editable.traits.isSecret && now.text === before.text;
  const [word = ''] = /[\p{L}\p{N}]+/u.exec(wanted) ?? [];
  const count = ({ nearby }: Holding) => nearby.split(word).length;
  const withoutSpace = (text: string) => text.replace(/\s/g, '');
  if (kind === 'rich' && withoutSpace(now.text) === withoutSpace(wanted) && now.text !== before.text) {
    acting.say(
      'The editor changed the white space, so it does not hold exactly that text.',
      firstDifference(editable, now.text, wanted),
    );
  } else if (kind !== 'field') {
    return false;
  } else if (isReformatted(now.text, wanted) && !isOldSecret) {
    acting.say('The page changed the text, so the field does not hold exactly that.', editable.quote(now.text));
  } else if (!now.hasFocus || wasPasted || (word && count(now) > count(before))) {
    acting.say('The page moved some of the text out of the field. Check where it went.', editable.quote(now.text));
  } else {
    return false;
  }
  return true;
}

/** A page may add separators or change the case. That keeps every letter and digit, in order, and a number's value. */
function isReformatted(held: string, wanted: string): boolean {
  const [heldNumber, wantedNumber] = [held, wanted].map((text) =>
    /^\s*-?\d+(?:\.\d+)?\s*$/.test(text) ? Number(text) : undefined,
  );
  if (heldNumber !== undefined && wantedNumber !== undefined) return heldNumber === wantedNumber;
  const [kept = [], asked = []] = [held, wanted].map((text) => text.toUpperCase().match(/[\p{L}\p{N}]/gu) ?? []);
  if (!asked.length) return !kept.length && held !== '';
  return kept.reduce((matched, letter) => (letter === asked[matched] ? matched + 1 : matched), 0) === asked.length;
}

async function putBack(editable: Editable, old: string, held: string, wanted: string): Promise<Failure> {
  const { kind } = editable.traits;
  let now: string | null = held;
  // An editor's own history brings the formats back too.
  for (let undos = 0; kind !== 'field' && now !== old && undos < MOST_UNDOS; undos++) {
    const last: string | null = now;
    await editable.undo();
    now = (await editable.read()).text;
    if (now === last) break;
  }
  if (now !== old && now !== null && kind !== 'rich' && (await editable.select(now))) {
    await editable.put(kind === 'code' ? 'paste' : 'insert', { text: old });
    now = (await editable.read()).text;
  }
  const what = kind === 'field' ? 'field' : 'editor';
  const quoted = firstDifference(editable, held, wanted);
  if (now !== old) {
    const cause = `The ${what} did not keep the text, and its old text could not be put back.`;
    return new Failure(cause, 'Read it, and correct it before you save.', { quoted, ending: 'maybe_done' });
  }
  const remedy =
    held === old ? 'It may be read-only, or want keys: try slowly.' : 'Give text in the form that it takes.';
  return new Failure(`The ${what} did not keep the text. It holds its old text.`, remedy, {
    quoted,
    ending: 'not_done',
  });
}

function firstDifference(editable: Editable, held: string, wanted: string): string {
  if (editable.traits.isSecret) return '';
  const [heldLines, wantedLines] = [held.split('\n'), wanted.split('\n')];
  const at = [...heldLines, undefined].findIndex((line, index) => line !== wantedLines[index]);
  const line = heldLines[at];
  if (line === undefined) return `It ended after line ${at}.`;
  return `${heldLines.length > 1 ? `Line ${at + 1}` : 'It'} became ${editable.quote(line)}`;
}
