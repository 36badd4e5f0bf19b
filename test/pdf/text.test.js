import { deflateSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { byPage } from '../../lib/gateway/tools/read-pdfs.ts';
import { PDF_LIMITS, textOfPdf } from '../../lib/pdf/text.ts';
import { pdfOf, saying } from './made-up-pdf.js';

const read = async (bytes, limits) =>
  byPage(await textOfPdf(bytes, new AbortController().signal, { ...PDF_LIMITS, ...limits }));

test('text comes by page, and a page with none or beyond the limit is named', async () => {
  expect(await read(pdfOf([saying('One'), '', saying('Three'), saying('Four')]), { characters: 8 })).toEqual({
    text: '[Page 1 of 4]\nOne\n\n[Page 2 of 4]\n\n\n[Page 3 of 4]\nThree',
    notes: [expect.stringMatching(/no text.*: 2\.$/), expect.stringContaining('first 3 of 4 pages')],
  });
});

test('Japanese in a font that is not embedded is read, and so is what a form holds', async () => {
  const font = `<< /Type /Font /Subtype /Type0 /BaseFont /HeiseiMin-W3 /Encoding /UniJIS-UCS2-H /DescendantFonts [
    << /Type /Font /Subtype /CIDFontType0 /BaseFont /HeiseiMin-W3 /FontDescriptor << /FontName /HeiseiMin-W3 /Flags 6 >>
       /CIDSystemInfo << /Registry (Adobe) /Ordering (Japan1) /Supplement 2 >> >> ] >>`;
  const field = (name, flags) => `<< /Subtype /Widget /FT /Tx /T (${name}) /V (Ada) /Ff ${flags} /Rect [0 0 99 20] >>`;
  const page = `/Annots [${field('Name', 0)} ${field('Password', 8192)}]`;
  const { text } = await read(pdfOf(['BT /F 12 Tf 20 700 Td <8ACB6C4266F8> Tj ET'], { font, page }));
  expect(text).toBe('[Page 1 of 1]\n請求書\nName: Ada');
});

const KEY = `<${'ab'.repeat(32)}>`;
test.each([
  ['scanned', pdfOf(['q 600 0 0 700 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q'])],
  ['broken', Buffer.from('%PDF-1.4\nand then nothing')],
  [
    'encrypted',
    pdfOf([saying('x')], {
      trailer: `/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O ${KEY} /U ${KEY} >> /ID [<01> <01>]`,
    }),
  ],
])('a PDF that is %s is said to be', async (problem, bytes) => {
  expect(await read(bytes)).toEqual({ problem });
});

test('a PDF that takes too long, or unpacks to more than the memory allows, is given up', async () => {
  expect(await read(pdfOf([saying('x')]), { ms: 1 })).toEqual({ problem: 'too_costly' });
  const bomb = deflateSync(Buffer.alloc(200e6, ' '), { level: 1 }).toString('latin1');
  const bytes = pdfOf([bomb], { stream: '/Filter /FlateDecode' });
  expect(await read(bytes, { memoryBytes: 250e6 })).toEqual({ problem: 'too_costly' });
});
