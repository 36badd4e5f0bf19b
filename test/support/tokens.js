import { createRequire } from 'node:module';
import { join } from 'node:path';
import { ROOT } from './home.js';

const { getEncoding } = createRequire(join(ROOT, 'test/libraries/'))('js-tiktoken');
let encoding;

/** By a real tokenizer: GPT-4's, which spends more on most scripts than later ones do. */
export function countTokens(text) {
  encoding ??= getEncoding('cl100k_base');
  return encoding.encode(text).length;
}
