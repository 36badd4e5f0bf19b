import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import * as z from 'zod';
import { noting } from '../async/catching.ts';
import { parseMessage } from '../protocol/wire.ts';
import { PACKAGE_ROOT } from '../system/package.ts';

export interface PdfLimits {
  /** No page is begun after half of this. */
  ms: number;
  memoryBytes: number;
  /** No page is begun once there is this much text. */
  characters: number;
}

export const PDF_LIMITS: PdfLimits = { ms: 40_000, memoryBytes: 768 * 1024 ** 2, characters: 4_000_000 };

const PdfText = z.union([
  /** The first pages, as many as the limits allow. One that is broken is null. */
  z.object({ pages: z.array(z.string().nullable()), total: z.number() }),
  z.object({ problem: z.enum(['encrypted', 'broken', 'too_costly']) }),
]);
export type PdfText = z.infer<typeof PdfText>;

/** Anyone can have written a PDF, so it is parsed in a process of its own, which cannot turn text into code. */
export async function textOfPdf(bytes: Buffer, signal: AbortSignal, limits = PDF_LIMITS): Promise<PdfText> {
  const script = join(PACKAGE_ROOT, 'dist/pdf-reader.js');
  const reader = spawn(process.execPath, ['--disallow-code-generation-from-strings', script, JSON.stringify(limits)], {
    env: {},
    stdio: 'pipe',
    signal,
    killSignal: 'SIGKILL',
  });
  reader.stdin.on('error', noting('passing a PDF to its reader')).end(bytes);
  const [answer, complaint] = await Promise.all([text(reader.stdout), text(reader.stderr), once(reader, 'close')]);
  if (reader.signalCode) return { problem: 'too_costly' };
  const result = parseMessage(PdfText, answer);
  if (result) return result;
  throw new Error(`The PDF reader failed: ${/^\w*Error.*/m.exec(complaint)?.[0] ?? `status ${reader.exitCode}`}`);
}
