import { createRequire } from 'node:module';
import { LIBRARIES } from './libraries.js';

const { getEncoding } = createRequire(LIBRARIES)('js-tiktoken');
let encoding;

/** By a real tokenizer: GPT-4's, which spends more on most scripts than later ones do. */
export function countTokens(text) {
  encoding ??= getEncoding('cl100k_base');
  return encoding.encode(text).length;
}
