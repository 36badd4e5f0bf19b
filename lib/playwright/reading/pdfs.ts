/** Finds the PDFs that a tab shows, and gets their bytes. The browser's viewer keeps its own copy from the debugger. */
import type { ElementHandle, Frame, Page } from 'playwright-core';
import type { Documents, ShownDocument } from '../../debugger/documents.ts';
import { frameIdOf } from '../internals/connection.ts';
import { runIsolated } from '../isolated.ts';
import { ignoringPageFailure } from '../page-failures.ts';
import type { ShownPdf } from '../page-view.ts';
import { fetchIn } from './fetch.ts';

const MAX_BYTES = 32 * 1024 * 1024;
/** A reader looks this far into a file for the mark of a PDF. */
const HEAD_BYTES = 1024;

type PdfFrame = ShownDocument & { frame: Frame };

export function pdfsIn(page: Page, documents: Documents): PdfFrame[] {
  return page.frames().flatMap((frame) => {
    const shown = documents.in(frameIdOf(frame) ?? '');
    return shown?.isPdf ? { ...shown, frame } : [];
  });
}

/** The frames of the browser's viewer never answer. */
export function framesOutsidePdfs(page: Page, documents: Documents): Frame[] {
  const pdfs = pdfsIn(page, documents).map(({ frame }) => frame);
  const isInPdf = (frame: Frame | null): boolean => !!frame && (pdfs.includes(frame) || isInPdf(frame.parentFrame()));
  return page.frames().filter((frame) => !isInPdf(frame));
}

/** Those that are drawn: in the whole tab, or in one element. */
export async function drawnPdfs(page: Page, documents: Documents, within?: ElementHandle): Promise<ShownPdf[]> {
  const pdfs: ShownPdf[] = [];
  for (const pdf of pdfsIn(page, documents)) {
    const isPage = pdf.frame === page.mainFrame();
    if (!isPage && !(await isDrawnIn(pdf.frame, within).catch(ignoringPageFailure))) continue;
    pdfs.push({ url: pdf.url, load: (ms) => load(pdf, ms) });
  }
  return pdfs;
}

async function isDrawnIn(frame: Frame, within: ElementHandle | undefined): Promise<boolean> {
  const parent = frame.parentFrame();
  if (!parent) return !within;
  const owner = await frame.frameElement();
  try {
    const box = await owner.boundingBox();
    if (!box?.width || !box.height) return false;
    if (!within || (await within.ownerFrame()) !== parent) return await isDrawnIn(parent, within);
    await runIsolated({ element: owner }, 'pdfs', 'note');
    return (await runIsolated({ element: within }, 'pdfs', 'holdsNoted')) === true;
  } finally {
    await owner.dispose();
  }
}

/** It is asked for from its own frame, and so with the same cookies and under the same rules as when it was shown. */
async function load({ frame, url, method = 'GET' }: PdfFrame, ms: number): ReturnType<ShownPdf['load']> {
  if (method !== 'GET') return 'posted';
  const request = { url, method, accept: 'application/pdf,*/*', maxBytes: MAX_BYTES, ms, prefersCache: true };
  const base64 = url.startsWith('data:') ? await decode(url) : (await fetchIn(frame, request))?.base64;
  if (base64 === null) return 'too_large';
  const bytes = Buffer.from(base64 ?? '', 'base64');
  return bytes.subarray(0, HEAD_BYTES).includes('%PDF-') ? bytes : 'gone';
}

/** This sends nothing. */
async function decode(dataUrl: string): Promise<string> {
  return Buffer.from(await (await fetch(dataUrl)).arrayBuffer()).toString('base64');
}
