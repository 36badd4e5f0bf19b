const HELVETICA = '<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>';

export const saying = (text) => `BT /F 4 Tf 20 700 Td (${text}) Tj ET`;

/** A PDF with one page for each content stream. The rest adds to its dictionaries. It has no index: readers rebuild that. */
export function pdfOf(streams, { font = HELVETICA, stream = '', page = '', trailer = '' } = {}) {
  const kids = streams.map((_, index) => `${4 + 2 * index} 0 R`).join(' ');
  const objects = [
    '<< /Type /Catalog /Pages 2 0 R >>',
    `<< /Type /Pages /Count ${streams.length} /Kids [${kids}] /MediaBox [0 0 612 792] >>`,
    font,
    ...streams.flatMap((content, index) => [
      `<< /Type /Page /Parent 2 0 R /Resources << /Font << /F 3 0 R >> >> /Contents ${5 + 2 * index} 0 R ${page} >>`,
      `<< /Length ${content.length} ${stream} >>\nstream\n${content}\nendstream`,
    ]),
  ];
  const body = objects.map((object, index) => `${index + 1} 0 obj\n${object}\nendobj\n`).join('');
  return Buffer.from(`%PDF-1.4\n${body}trailer\n<< /Root 1 0 R ${trailer} >>\n%%EOF\n`, 'latin1');
}
