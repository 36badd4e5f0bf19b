import { fromBridge, type Part } from '../outcome.ts';

/** Where a page that begins at `start` ends: after a line if that keeps most of it, and never within a character. */
export function cutBefore(text: string, start: number, limit: number): number {
  if (limit >= text.length) return text.length;
  const most = text.slice(start, limit);
  const lineEnd = most.lastIndexOf('\n') + 1;
  if (lineEnd > most.length / 2) return start + lineEnd;
  return /[\ud800-\udbff\r]/.test(most.slice(-1)) ? limit - 1 : limit;
}

/** For a text such as a log, whose end matters as much as its start. A first page then shows as much of each. */
export function showingItsEnd(part: Part, usualLength: number): Part {
  const preview = (whole: string, end: number) => {
    const last = whole.slice(Math.max(end, whole.length - end));
    const text = last.replace(/^(?:[^\n]{0,200}\n(?=.)|[\udc00-\udfff])/s, '');
    return text ? [fromBridge('It ends with:', part.section), { ...part, text }] : [];
  };
  const isLong = part.text.length > usualLength;
  return { ...part, paging: { usualLength: isLong ? usualLength / 2 : usualLength, preview } };
}
