import type { Page } from 'playwright-core';
import type { Documents } from '../debugger/documents.ts';
import type { Remark } from './actions/acting.ts';
import { loadFailure, SIGN_IN } from './actions/load-failures.ts';
import { pdfsIn } from './reading/pdfs.ts';

const MOST_NAMED = 10;
const MAX_ADDRESS = 2000;

/** What a snapshot cannot show of a page, and why one is empty. `isEmpty` is true of a whole snapshot with no line. */
export function remarksOn(page: Page, documents: Documents, isEmpty: boolean): Remark[] {
  const shown = documents.in();
  const { wantsSignIn } = documents;
  if (shown?.isPdf) return [{ text: 'This is a PDF. browser_read gives its text, or saves it under a .pdf filename.' }];
  if (shown?.isErrorPage) {
    const { message, remedy } = loadFailure(shown.error ?? '');
    const way = shown.error ? remedy : 'browser_reload says why. If it wants HTTP sign-in, call browser_needs_human.';
    return [{ text: `${message} ${way}`, quoted: `${shown.url} ${shown.error ?? ''}`.trim() }];
  }

  const remarks: Remark[] = [];
  if (wantsSignIn) remarks.push({ text: `${SIGN_IN.cause} ${SIGN_IN.remedy}`, quoted: wantsSignIn });
  const pdfs = pdfsIn(page, documents);
  if (pdfs.length) {
    remarks.push({
      text: `The page holds ${pdfs.length === 1 ? 'a PDF' : `${pdfs.length} PDFs`}, whose text browser_read gives:`,
      quoted: pdfs
        .slice(0, MOST_NAMED)
        .map(({ url }) => (url.startsWith('data:') || url.length > MAX_ADDRESS ? '(an address too long to show)' : url))
        .join('\n'),
    });
  }
  if (isEmpty && !remarks.length && page.url() !== 'about:blank') {
    remarks.push({ text: 'The page is empty. It may still be drawing itself: wait, or take a screenshot.' });
  }
  return remarks;
}
