/**
 * The one place where a result is cut. It sees the whole result, masked, and measures it as the client will get it.
 *
 * 1. Each long text starts at its offset, and stops at its usual length.
 * 2. If that is too much, the sections share the room: the small ones stay whole, and the large ones get equal shares.
 * 3. A section that is over its share keeps its start and its last few parts.
 * 4. What is left out is kept, and a note in its place says how to get it.
 */
import { fromBridge, type Part, SECTIONS, textOf, textOfPart } from '../outcome.ts';
import type { Rest, Rests } from './rests.ts';
import { loadOf, type ResultSize } from './size.ts';
import { cutBefore } from './text.ts';

/** In characters, for a text that names no length of its own. */
const USUAL_LENGTH = 400_000;
/** In characters. A share that is smaller would be all note, so the sections then take the room in their order. */
const LEAST_SHARE = 800;
/** Of a section's share, what the parts after its cut may take. They say how a call or a batch ended. */
const LAST_PARTS = 0.25;
/** Stands for an id while a note is measured. */
const LONGEST_ID = 9_999_999;

/** As much of a part as a result shows, and the parts after it that are left out with its rest. */
interface Piece {
  part: Part;
  end: number;
  leftOut: Part[];
}

/** Gives what the result can show, in at most that share of its room. The agent must then be sent it. */
export function fitResult({ parts, images = [] }: Rest, size: ResultSize, rests: Rests, room: number): Required<Rest> {
  const count = countWithin(images, size.imageBytes, ({ data }) => data.length);
  const later = images.slice(Math.max(count, 1));
  const notes = later.length ? [noteOfImages(later.length, rests.keep({ parts: [], images: later }))] : [];
  const pieces = SECTIONS.flatMap((section) =>
    [...parts, ...notes].filter((part) => part.section === section).map((part) => usualPiece(part, size)),
  );
  const shown = shareOut(pieces, size, room).flatMap((piece) => {
    const rest = restOf(piece);
    return partsOf(piece, rest.length ? rests.keep({ parts: rest }) : 0);
  });
  for (const { text, onShown } of shown) onShown?.(text);
  return { parts: shown, images: images.slice(0, Math.max(count, 1)) };
}

function usualPiece(part: Part, size: ResultSize): Piece {
  const usual = size.keepsUsualLengths ? (part.paging?.usualLength ?? USUAL_LENGTH) : Infinity;
  // Twice a limit is enough to be found too long, and spares measuring the rest.
  const length = Math.min(usual, 2 * Math.min(size.characters, size.bytes));
  return { part, end: cutBefore(part.text, startOf(part), startOf(part) + length), leftOut: [] };
}

function shareOut(pieces: Piece[], size: ResultSize, room: number): Piece[] {
  if (loadOf(textOf(pieces.flatMap((piece) => partsOf(piece))), size) <= room) return pieces;
  const sections = SECTIONS.map((section) => pieces.filter(({ part }) => part.section === section))
    .filter((section) => section.length)
    .map((section) => ({ section, load: loadOfPieces(section, size) }))
    .sort((one, other) => one.load - other.load);
  const headings = pieces.map(({ part }) => `### ${part.section}\n`);
  let left = room - loadOf([...new Set(headings)].join(''), size);
  if (left / sections.length < LEAST_SHARE / size.characters) return cutDown(pieces, left, size);
  return sections.flatMap(({ section, load }, index) => {
    const share = left / (sections.length - index);
    const kept = load <= share ? section : cutDown(section, share, size);
    left -= loadOfPieces(kept, size);
    return kept;
  });
}

function cutDown(pieces: Piece[], share: number, size: ResultSize): Piece[] {
  const loadOfPiece = (piece: Piece) => loadOfPieces([piece], size);
  const lastCount = countWithin(pieces.slice(1).reverse(), share * LAST_PARTS, loadOfPiece);
  const [first, last] = [pieces.slice(0, pieces.length - lastCount), pieces.slice(pieces.length - lastCount)];
  const room = share - loadOfPieces(last, size);
  // The piece at which the room ends may leave none for its note, and then the cut falls in one before it.
  for (let index = Math.min(countWithin(first, room, loadOfPiece), first.length - 1); index >= 0; index--) {
    const [piece, ...after] = first.slice(index);
    const before = first.slice(0, index);
    const leftOut = after.map(({ part }) => part);
    const cut = piece && longestWithin({ ...piece, leftOut }, room - loadOfPieces(before, size), size);
    if (cut) return [...before, cut, ...last];
  }
  throw new Error('A result has no room for the note of its cut.');
}

function longestWithin(piece: Piece, room: number, size: ResultSize): Piece | undefined {
  const start = startOf(piece.part);
  let longest: Piece | undefined;
  for (let [low, high] = [start, piece.end]; low <= high; ) {
    const middle = Math.ceil((low + high) / 2);
    const shorter = { ...piece, end: cutBefore(piece.part.text, start, middle) };
    if (loadOfPieces([shorter], size) <= room) [longest, low] = [shorter, middle + 1];
    else high = middle - 1;
  }
  return longest;
}

function partsOf(piece: Piece, id = LONGEST_ID): Part[] {
  const { part, end } = piece;
  const { text, section, paging } = part;
  const shown = { ...part, text: text.slice(startOf(part), end) };
  if (end >= text.length && !piece.leftOut.length) return [shown];
  const cut = end < text.length ? `Cut at ${end} of ${text.length} characters.` : 'Cut here.';
  const way =
    paging?.call && end > 0 && !piece.leftOut.length
      ? `Go on with offset ${end} in ${paging.call.tool}.`
      : `Go on with id ${id} in browser_more.`;
  const note = fromBridge([cut, way, paging?.advice].filter(Boolean).join(' '), section);
  return [shown, note, ...(startOf(part) ? [] : (paging?.preview?.(text, end) ?? []))];
}

function restOf({ part, end, leftOut }: Piece): Part[] {
  return end < part.text.length ? [{ ...part, paging: { ...part.paging, offset: end } }, ...leftOut] : leftOut;
}

function noteOfImages(count: number, id: number): Part {
  return fromBridge(`${count} of the pictures do not fit. Go on with id ${id} in browser_more.`);
}

function startOf({ paging }: Part): number {
  return paging?.offset ?? 0;
}

/** Never less than the load of their text together. */
function loadOfPieces(pieces: Piece[], size: ResultSize): number {
  const parts = pieces.flatMap((piece) => partsOf(piece)).filter(({ text }) => text);
  return parts.reduce((sum, part) => sum + loadOf(`${textOfPart(part)}\n`, size), 0);
}

/** How many of the first items weigh no more than this together. */
function countWithin<T>(items: T[], most: number, weightOf: (item: T) => number): number {
  let left = most;
  const over = items.findIndex((item) => {
    left -= weightOf(item);
    return left < 0;
  });
  return over < 0 ? items.length : over;
}
