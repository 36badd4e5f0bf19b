import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { maskSecrets } from '../../lib/policy/masks.ts';
import { namesSecretField } from '../../lib/policy/secret-labels.ts';
import { ROOT, SAMPLES } from '../support/home.js';

const VALUE = 'Zq7sEcr3tV4lue9Xk2';

/** Model-labelled: the labels of form fields, and the names that stand beside values in requests. */
const TABLE = readFileSync(join(SAMPLES, 'secrets/labelled.tsv'), 'utf8')
  .trim()
  .split('\n')
  .slice(1)
  .map((line) => line.split('\t'))
  .map(([kind, , text, label]) => ({
    text,
    isSecret: label === 'secret',
    isMasked:
      kind === 'field' ? namesSecretField(text) : !maskSecrets(JSON.stringify({ [text]: VALUE })).includes(VALUE),
  }));

const [secret, ordinary] = [true, false].map((side) => TABLE.filter(({ isSecret }) => isSecret === side));
const missed = secret.filter(({ isMasked }) => !isMasked).map(({ text }) => text);
const overMasked = ordinary.filter(({ isMasked }) => isMasked).map(({ text }) => text);

test('every secret label and name is known, but for those that are as often ordinary', () => {
  expect(missed).toEqual(['Code', 'Memorable word', 'Long number on the front', 'Pincode']);
});

test('no ordinary label is taken for a secret, and two names are when their value looks like a token', () => {
  expect(overMasked).toEqual(['accesskey', 'max_tokens']);
});

test('the manual gives the two error rates of this table', () => {
  const manual = readFileSync(join(ROOT, 'docs/secrets.md'), 'utf8').replace(/\s+/g, ' ');
  expect(TABLE.length).toBeGreaterThanOrEqual(200);
  expect(manual).toContain(`misses ${missed.length} of ${secret.length}`);
  expect(manual).toContain(`masks ${overMasked.length} of ${ordinary.length}`);
});
