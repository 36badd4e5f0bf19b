/** Puts new text in place of old in a field or an editor, and holds the page to the result. */
import { MASK } from '../../policy/masks/names.ts';
import type { Acting } from '../actions/acting.ts';
import { Failure } from '../page-failures.ts';
import { type Editable, focusRefused, type Stretch, type Way } from './editable.ts';
import type { Holding } from './text-queries.ts';

const MOST_UNDOS = 8;

export interface Replacement {
  before: Holding & { text: string };
  /** Without one, everything is replaced. */
  stretch: Stretch | undefined;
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
  const [head, tail] = stretch ? [before.text.slice(0, stretch[0]), before.text.slice(stretch[1])] : ['', ''];
  const wanted = head + text + tail;
  refuseUnfit(acting, editable, replacement, wanted);

  let now: Holding = before;
  let wasPasted = false;
  for (const way of waysFor(editable, replacement)) {
    const present = now.text ?? '';
    if (!present && !wanted) break;
    const isSelected = await editable.select(present, stretch && [head.length, present.length - tail.length]);
    // To write all of a rich text again would cost it its formats.
    if (!isSelected && (editable.traits.kind === 'rich' || !(await editable.select(present)))) throw focusRefused();
    wasPasted = await editable.put(way, { text: isSelected ? text : wanted });
    now = await editable.read();
    // Another way is tried only if this one's work can be told apart, and so be replaced.
    const isFramed = now.text?.startsWith(head) && now.text.slice(head.length).endsWith(tail);
    if (now.text === wanted || !isFramed || (now.text === present && wasPasted)) break;
  }

  if (now.text === null) acting.say('The text was entered, but the page replaced the field, so it was not read back.');
  else if (now.text !== wanted)
    await judge(acting, editable, replacement, { before, now: { ...now, text: now.text }, wanted, wasPasted });
  if (now.complaint && wanted) acting.say('The browser finds that value invalid:', now.complaint);
  return now.text;
}

/** A field gets one try, since its page may act on each input. An editor's next try replaces its last. */
function waysFor(editable: Editable, replacement: Replacement): Way[] {
  const { traits } = editable;
  const { way, text } = replacement;
  if (traits.kind === 'field' || maySend(editable, replacement)) return [way ?? 'insert'];
  const usual: Way[] =
    traits.kind === 'code'
      ? ['paste', 'insert']
      : text.includes('\n')
        ? ['paste-paragraphs', 'paste', 'insert']
        : ['insert', 'paste-paragraphs', 'paste'];
  return [...new Set([...(way ? [way] : []), ...usual])];
}

/** In a chat, the key for a line break sends what has been typed. */
function maySend({ traits }: Editable, { way, text }: Replacement): boolean {
  return way === 'keys' && text.includes('\n') && traits.kind !== 'code';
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
  before: Holding & { text: string };
  now: Holding & { text: string };
  wanted: string;
  wasPasted: boolean;
}

/** The page holds something else than was asked. The agent is told so, or the call fails. */
async function judge(
  acting: Acting,
  editable: Editable,
  replacement: Replacement,
  difference: Difference,
): Promise<void> {
  const { before, now, wanted, wasPasted } = difference;
  if (maySend(editable, replacement)) {
    return acting.say(
      'A line break was typed as Enter, which may have sent the text. What is left is:',
      editable.quote(now.text),
    );
  }
  if (excuse(acting, editable, difference)) return;
  throw wasPasted && now.text === before.text
    ? pasteVanished()
    : await putBack(editable, before.text, now.text, wanted);
}

export function pasteVanished(): Failure {
  const remedy = 'Look at the page: the editor may be read-only, or may have made an attachment of it.';
  return new Failure('The editor took the paste, but its text did not change.', remedy);
}

/** Whether all that was asked is there, with at most separators added or the case changed. */
export function keepsAll(held: string, wanted: string): boolean {
  const same = (pattern: RegExp) => [held, wanted].map((text) => text.toUpperCase().match(pattern) ?? []);
  const [[heldLetters = [], letters = []], [heldSigns = [], signs = []]] = [same(/[\p{L}\p{N}]/gu), same(/\S/gu)];
  return heldLetters.join('') === letters.join('') && isWithin(signs, heldSigns);
}

function isWithin(some: string[], all: string[]): boolean {
  return all.reduce((matched, each) => (each === some[matched] ? matched + 1 : matched), 0) === some.length;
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
  return isWithin(asked, kept);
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
