/** A program of its own: it takes a PDF on stdin, and writes its text on stdout as a `PdfText`. */
import { buffer } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { isMainThread, Worker, workerData } from 'node:worker_threads';
import type { PDFPageProxy } from 'pdfjs-dist';
import type { PdfLimits, PdfText } from './text.ts';

const WATCH_MS = 20;

if (isMainThread) {
  const limits: PdfLimits = JSON.parse(process.argv[2] ?? '');
  new Worker(new URL(import.meta.url), { workerData: limits }).unref();
  const result = await read(new Uint8Array(await buffer(process.stdin)), limits);
  process.stdout.write(JSON.stringify(result), () => process.exit());
} else {
  watch(workerData);
}

/** In a second thread, since the parser may never pause. V8's own limit does not count what a stream unpacks to. */
function watch({ ms, memoryBytes }: PdfLimits): void {
  setInterval(() => {
    if (process.uptime() * 1000 > ms || process.memoryUsage.rss() > memoryBytes) process.kill(process.pid, 'SIGKILL');
  }, WATCH_MS);
}

async function read(data: Uint8Array, limits: PdfLimits): Promise<PdfText> {
  // PDF.js makes one as it loads, to draw with. Text needs neither that nor the optional package that has it.
  Object.assign(globalThis, { DOMMatrix: class {} });
  const { getDocument, VerbosityLevel } = await import('pdfjs-dist/legacy/build/pdf.mjs');
  const folder = (name: string) => fileURLToPath(new URL(name, import.meta.resolve('pdfjs-dist/package.json')));
  const opening = getDocument({
    data,
    cMapUrl: folder('cmaps/'),
    standardFontDataUrl: folder('standard_fonts/'),
    isEvalSupported: false,
    useWasm: false,
    verbosity: VerbosityLevel.ERRORS,
  });
  // Whatever the parser throws, it is the file that is at fault.
  const pdf = await opening.promise.catch((error) => (error?.name === 'PasswordException' ? 'encrypted' : 'broken'));
  if (typeof pdf === 'string') return { problem: pdf };

  const pages: (string | null)[] = [];
  let characters = 0;
  do {
    const text = await pdf
      .getPage(pages.length + 1)
      .then(textOf)
      .catch(() => null);
    pages.push(text);
    characters += text?.length ?? 0;
  } while (pages.length < pdf.numPages && characters < limits.characters && process.uptime() * 1000 < limits.ms / 2);
  return { pages, total: pdf.numPages };
}

async function textOf(page: PDFPageProxy): Promise<string> {
  const { items } = await page.getTextContent();
  const printed = items.map((item) => ('str' in item ? `${item.str}${item.hasEOL ? '\n' : ''}` : '')).join('');
  // What is filled into a form is not part of its page's text.
  const filled = (await page.getAnnotations())
    .filter(({ fieldName, fieldValue, password, hidden }) => fieldName && fieldValue?.length && !password && !hidden)
    .map(({ fieldName, fieldValue }) => `${fieldName}: ${fieldValue}`);
  page.cleanup();
  return [printed, ...new Set(filled)].join('\n').trim();
}
