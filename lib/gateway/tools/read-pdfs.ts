/** The part of `browser_read` that reads and saves PDFs. */
import { type PdfText, textOfPdf } from '../../pdf/text.ts';
import { Failure } from '../../playwright/page-failures.ts';
import type { PageView, ShownPdf } from '../../playwright/page-view.ts';
import { fromBridge, type Outcome, type Part } from '../outcome.ts';
import type { ToolCall } from '../tool.ts';

const MOST_PDFS = 5;
const MOST_NUMBERS = 20;
const LOOK = 'browser_take_screenshot shows it, or ask the person with browser_needs_human.';
const SAVE = 'A filename that ends in .pdf saves it.';

const PROBLEMS = {
  posted: ['The PDF is the answer to a form, and to get its bytes would send the form again.', LOOK],
  gone: ['The site did not give the PDF a second time.', LOOK],
  too_large: ['The PDF is over 32 MiB.', 'Download it by its link, if it has one.'],
  encrypted: ['The PDF is encrypted, and needs a password.', `Ask the person with browser_needs_human. ${SAVE}`],
  broken: ['The PDF is broken, and its text cannot be read.', SAVE],
  too_costly: ['The PDF takes too much time or memory to read.', SAVE],
  scanned: ['The PDF has no text: its pages are blank, or pictures such as scans.', `${LOOK} ${SAVE}`],
} satisfies Record<string, [cause: string, remedy: string]>;

interface PdfCall {
  view: PageView;
  call: ToolCall;
  /** It asks for a later part of the text. */
  goesOn: boolean;
}

type Reading = { text: string; notes: string[] } | { problem: keyof typeof PROBLEMS };

/** The last PDFs that were read in each tab, so that paging through one does not ask its server again. */
const lastRead = new WeakMap<PageView, { key: string; readings: Reading[] }>();

/** Adds the text of PDFs to that of the page around them. One that cannot be read is a failure if there is nothing else. */
export async function withPdfs(
  around: string,
  pdfs: ShownPdf[],
  how: PdfCall,
): Promise<{ text: string; notes: Part[] }> {
  const texts = [around];
  const notes = pdfs.length > MOST_PDFS ? [`Only ${MOST_PDFS} of ${pdfs.length} PDFs were read: give a target.`] : [];
  for (const [index, reading] of (await readAll(pdfs.slice(0, MOST_PDFS), how)).entries()) {
    const name = pdfs.length > 1 ? `PDF ${index + 1}` : 'PDF';
    const label = pdfs.length > 1 ? `${name}: ` : '';
    const isAlone = pdfs.length === 1 && !around;
    if ('text' in reading) {
      texts.push(isAlone ? reading.text : `[${name}]\n${reading.text}`);
      notes.push(...reading.notes.map((note) => label + note));
    } else if (isAlone) throw failureOf(reading.problem);
    else notes.push(label + PROBLEMS[reading.problem].join(' '));
  }
  return { text: texts.filter(Boolean).join('\n\n'), notes: notes.map((note) => fromBridge(note)) };
}

export async function savePdf([pdf, ...others]: ShownPdf[], name: string, { context }: ToolCall): Promise<Outcome> {
  if (!pdf || others.length) {
    throw new Failure(`There are ${others.length + 1} PDFs here.`, 'Give one as the target, or navigate to it.');
  }
  const data = await pdf.load(context.options.navigationTimeoutMs);
  if (typeof data === 'string') throw failureOf(data);
  return { parts: [], files: [{ title: 'PDF', name, named: true, data }] };
}

async function readAll(pdfs: ShownPdf[], { view, call, goesOn }: PdfCall): Promise<Reading[]> {
  const key = JSON.stringify([view.navigations, pdfs.map(({ url }) => url)]);
  const last = lastRead.get(view);
  if (goesOn && last?.key === key) return last.readings;
  const readings: Reading[] = [];
  for (const pdf of pdfs) {
    const bytes = await pdf.load(call.context.options.navigationTimeoutMs);
    readings.push(typeof bytes === 'string' ? { problem: bytes } : byPage(await textOfPdf(bytes, call.signal)));
  }
  lastRead.set(view, { key, readings });
  return readings;
}

/** Puts the pages under their numbers, and says which are missing. */
export function byPage(pdf: PdfText): Reading {
  if ('problem' in pdf) return pdf;
  const { pages, total } = pdf;
  if (!pages.some(Boolean) && pages.length === total) return { problem: pages.includes(null) ? 'broken' : 'scanned' };
  const numbered = (what: string, like: '' | null) => {
    const numbers = pages.flatMap((page, index) => (page === like ? index + 1 : []));
    const more = numbers.length > MOST_NUMBERS ? ` and ${numbers.length - MOST_NUMBERS} more` : '';
    return numbers.length ? [`${what}: ${numbers.slice(0, MOST_NUMBERS).join(', ')}${more}.`] : [];
  };
  return {
    text: pages.map((page, index) => `[Page ${index + 1} of ${total}]\n${page ?? ''}`).join('\n\n'),
    notes: [
      ...numbered('Pages with no text, which are blank or scanned', ''),
      ...numbered('Pages that are broken', null),
      ...(pages.length < total ? [`Only the first ${pages.length} of ${total} pages were read. ${SAVE}`] : []),
    ],
  };
}

function failureOf(problem: keyof typeof PROBLEMS): Failure {
  const [cause, remedy] = PROBLEMS[problem];
  return new Failure(cause, remedy);
}
